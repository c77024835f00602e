"""Inspect a request: split it into fields, decode them, and score their words. No I/O."""
