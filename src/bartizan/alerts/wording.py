"""Phrases that every view words alike."""


def counted(count: int, noun: str) -> str:
    """A number with its noun, as in `1 alert` and `2,000 alerts`."""
    return f"{count:,} {noun}" + "s" * (count != 1)
