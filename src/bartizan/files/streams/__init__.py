"""The bytes of a file, URL or pipe: unpacked, or followed as they grow."""

from bartizan.files.streams.stream import STDIN, Stream, TruncatedError

__all__ = ["STDIN", "Stream", "TruncatedError"]
