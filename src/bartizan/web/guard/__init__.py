"""The decision on a live request, which the middlewares and `serve` share."""
