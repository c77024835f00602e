"""What a body, a nameless part or decoded base64 holds: text, a binary message or a file."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import CONTROL, TRAITS, peek, starts_with_any, word_list
from bartizan.web.payload.fields import Kind
from bartizan.web.payload.split.xml import declares_xml

_WIDE_MARKS = word_list(b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
# Formats whose tables hold runs of punctuation, or that carry source code.
_FILE_SIGNATURES = word_list(
    *(b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"II*\0", b"MM\0*", b"\0\0\1\0"),
    *(b"\0\1\0\0", b"OTTO", b"true\0", b"ttcf", b"wOFF", b"wOF2", b"ID3", b"OggS", b"fLaC"),
    *(b"%PDF-", b"PK\3\4", b"\xd0\xcf\x11\xe0", b"SQLite format", b"\xde\x12\x04\x95"),
    *(b"\x7fELF", b"MZ\x90", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"!<arch>"),
)
_OPENING = 32  # bytes that show whether text is UTF-16 or UTF-32
_BINARY_SHARE = 32  # one control byte in so many
_SHORT = 128  # binary data shorter than this is scored as text, since it cannot mislead the model
_LONGEST_CHARACTER = 4


@kernel
def is_wide(text: Bytes, span: Span) -> bool:
    """Whether it is UTF-16 or UTF-32: it has their mark, or NULs between its first characters."""
    start, end = span[0], min(span[1], span[0] + _OPENING)
    if starts_with_any(text, start, end, _WIDE_MARKS):
        return True
    characters = 0
    for at in range(start, end):
        if text[at] and (TRAITS[text[at]] & CONTROL or peek(text, at + 1, end)):
            return False
        characters += text[at] != 0
    return characters >= max((end - start) // _LONGEST_CHARACTER, 2)


@kernel
def has_many_controls(text: Bytes, span: Span) -> bool:
    controls = 0
    for at in range(span[0], span[1]):
        controls += (text[at] < chars.SPACE) & (TRAITS[text[at]] & CONTROL != 0)
    return controls * _BINARY_SHARE > span[1] - span[0]


@kernel
def skip_character(text: Bytes, at: int, end: int) -> int:
    """The position after a UTF-8 character of several bytes, or `at` if none starts there."""
    after = at + 2 + (text[at] >= 0xE0) + (text[at] >= 0xF0)
    follows = peek(text, at + 1, end) >> 6 == 2 and peek(text, after - 1, end) >> 6 == 2
    return after if follows and 0xC2 <= text[at] < 0xF5 else at


@kernel
def _is_utf_8(text: Bytes, span: Span) -> bool:
    at, end = span
    while at < end - _LONGEST_CHARACTER:  # a limit may have cut the last character
        after = at + 1 if text[at] < 0x80 else skip_character(text, at, end)
        if after == at:
            return False
        at = after
    return True


@kernel
def text_kind(text: Bytes, span: Span) -> int:
    """The `Kind` of content that is known to be text: UTF-16 or UTF-32, XML, or a value."""
    if is_wide(text, span):
        return Kind.WIDE_TEXT.value
    return Kind.XML.value if declares_xml(text, span[0], span[1]) else Kind.VALUE.value


@kernel
def content_kind(text: Bytes, span: Span) -> int:
    """The `Kind` of content that is not declared as text. If it decodes as text, it is text."""
    start, end = span
    if not is_wide(text, span) and not _is_utf_8(text, span):
        if starts_with_any(text, start, end, _FILE_SIGNATURES):
            return Kind.FILE.value
        if end - start >= _SHORT and has_many_controls(text, span):
            return Kind.BINARY.value
    return text_kind(text, span)
