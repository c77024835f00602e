"""Decide whether to block a live request. The middlewares and `serve` share this."""
