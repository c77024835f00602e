"""Keep hostile text from acting on a terminal."""


def printable(text: str) -> str:
    """Spell out control characters, direction overrides and the like."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shorten(text: str, length: int) -> str:
    return printable(text if len(text) <= length else text[: length - 1] + "…")
