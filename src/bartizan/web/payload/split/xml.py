"""XML bodies: text, attribute values, comments and CDATA. Entities are never fetched."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes
from bartizan.web.payload import chars
from bartizan.web.payload.chars import BLANK, PLAIN, find, literal, peek, search, skip, starts_with
from bartizan.web.payload.fields import MAX_DEPTH, NO_NAME, Tree, add_group, add_value, span_of

_CDATA, _CDATA_END = literal(b"<![cdata["), literal(b"]]>")
_COMMENT, _COMMENT_END = literal(b"<!--"), literal(b"-->")
_DECLARATION = literal(b"<?xml")
_SCRIPT, _HANDLER = literal(b"script"), literal(b"on")
_ACTIVE = chars.word_list(b":include", b":stylesheet")  # XInclude and XSLT
_NOT_DATA = -1


@kernel
def declares_xml(text: Bytes, start: int, end: int) -> bool:
    return starts_with(text, start, end, _DECLARATION)


@kernel
def _add_attributes(tree: Tree, element: int, at: int, end: int) -> int:
    """Add a tag's attribute values, and return the position of its `>`, or `_NOT_DATA`."""
    text = tree.text
    while True:
        name_start = skip(text, at, end, BLANK | chars.SLASHED)
        name_end = skip(text, name_start, end, PLAIN)
        if name_end == name_start:
            at = name_end + (peek(text, name_end, end) == chars.QUESTION)
            return at if peek(text, at, end) == chars.GREATER else _NOT_DATA
        equals = skip(text, name_end, end, BLANK)
        opening = skip(text, equals + 1, end, BLANK)
        quote = peek(text, opening, end)
        quoted = quote == chars.QUOTE or quote == chars.APOSTROPHE
        is_handler = starts_with(text, name_start, name_end, _HANDLER)
        if peek(text, equals, end) != chars.EQUALS or not quoted or is_handler:
            return _NOT_DATA
        at = find(text, opening + 1, end, quote) + 1
        add_value(tree, element, (name_start, name_end), (opening + 1, at - 1), chars.ENTITY_ESCAPE)


@kernel
def _add_section(tree: Tree, element: int, at: int, end: int) -> int:
    """Add a CDATA section or comment, and return the position after it; else return `at`."""
    is_cdata = starts_with(tree.text, at, end, _CDATA)
    if not is_cdata and not starts_with(tree.text, at, end, _COMMENT):
        return at
    opening, closing = (_CDATA, _CDATA_END) if is_cdata else (_COMMENT, _COMMENT_END)
    section_end = search(tree.text, at + len(opening), end, closing)
    add_value(tree, element, NO_NAME, (at + len(opening), section_end), 0)
    return section_end + len(closing)


@kernel
def split_xml(tree: Tree, index: int) -> bool:
    """Add the text and attribute values of an XML document.

    Return False if the markup itself needs scoring: it is malformed, has a DOCTYPE, or has an
    element or attribute that a browser or an XML processor would act on.
    """
    text = tree.text
    at, end = span_of(tree.fields[index])
    element = index
    while at < end:
        tag = find(text, at, end, chars.LESS)
        add_value(tree, element, NO_NAME, chars.trim(text, at, tag), chars.ENTITY_ESCAPE)
        at = _add_section(tree, element, tag, end)
        if at > tag or at == end:
            continue
        marker = peek(text, tag + 1, end)
        name_start = tag + 1 + (marker == chars.SLASH or marker == chars.QUESTION)
        name_end = skip(text, name_start, end, PLAIN)
        is_active = chars.starts_with_any(
            text, find(text, name_start, name_end, chars.COLON), name_end, _ACTIVE
        )
        if is_active or chars.equals(text, (name_start, name_end), _SCRIPT):
            return False
        if marker != chars.SLASH:
            element = add_group(tree, element, (name_start, name_end))
        at = _add_attributes(tree, element, name_end, end)
        if at == _NOT_DATA or element == index or tree.fields[element].depth > MAX_DEPTH:
            return False
        if name_start > tag + 1 or text[at - 1] == chars.SLASH:
            element = tree.fields[element].parent
        at += 1
    return True
