"""JSON, read by its strings and brackets alone, so that damaged documents still split."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import BLANK, TRAITS, equals, literal, peek, skip
from bartizan.web.payload.decode import STRING_ESCAPES
from bartizan.web.payload.fields import (
    MAX_DEPTH,
    NO_NAME,
    Field,
    Tree,
    add_group,
    add_plain,
    add_value,
    span_of,
)
from bartizan.web.payload.split.urls import OPERAND_LENGTH

_TRUE, _FALSE, _NULL = literal(b"true"), literal(b"false"), literal(b"null")
_EXPONENT, _NAN, _INFINITY = literal(b"e"), literal(b"nan"), literal(b"infinity")
_OPERATORS = chars.word_list(b"$", b"\\", b"prototype")  # a backslash may spell either
_BETWEEN_STRINGS = BLANK | chars.DIGIT | chars.JOINER


@kernel
def looks_like_json(text: Bytes, start: int, end: int) -> bool:
    first = peek(text, skip(text, start, end, BLANK), end)
    return first == chars.OPEN_BRACE or first == chars.OPEN_BRACKET


@kernel
def _is_literal(text: Bytes, word: Span) -> bool:
    constant = equals(text, word, _TRUE) or equals(text, word, _FALSE) or equals(text, word, _NULL)
    number = equals(text, word, _NAN) or equals(text, word, _INFINITY)  # Python reads these
    return constant or number or equals(text, word, _EXPONENT)


@kernel
def _add_operator(tree: Tree, group: int, key: Span, colon: int, end: int, is_first: bool) -> None:
    """Add `"user": {"$ne": null` as one field, since none of its pieces is an attack alone."""
    owner: Field = tree.fields[group]
    start = owner.name_start + 0 if is_first and owner.name_end else key[0]
    end = chars.find(tree.text, colon, min(colon + OPERAND_LENGTH, end), chars.CLOSE_BRACE)
    add_plain(tree, group, NO_NAME, (start - 1, end), STRING_ESCAPES)


@kernel
def split_json(tree: Tree, index: int) -> bool:
    """Add each key and string. Return False on meeting anything that JSON does not hold."""
    text = tree.text
    at, end = span_of(tree.fields[index])
    group, name = index, NO_NAME
    while at < end:
        byte, after = text[at], at + 1
        if byte == chars.QUOTE and group != index:
            string = after, chars.find_closing_quote(text, after, end)
            after = skip(text, string[1] + 1, end, BLANK)
            is_key = peek(text, after, end) == chars.COLON
            add_value(tree, group, NO_NAME if is_key else name, string, STRING_ESCAPES)
            if is_key and chars.starts_with_any(text, string[0], string[1], _OPERATORS):
                _add_operator(tree, group, string, after, end, name[1] == 0)
            name = string if is_key else name
        elif byte == chars.OPEN_BRACE or byte == chars.OPEN_BRACKET:
            if tree.fields[group].depth >= MAX_DEPTH:
                return False
            group, name = add_group(tree, group, name), NO_NAME
        elif (byte == chars.CLOSE_BRACE or byte == chars.CLOSE_BRACKET) and group != index:
            tree.size -= group == tree.size - 1  # it holds only plain values, so it needs no row
            group, name = tree.fields[group].parent, NO_NAME
        elif not TRAITS[byte] & (_BETWEEN_STRINGS | chars.PLUS_ESCAPE):
            after = skip(text, at, end, chars.LETTER)
            if not _is_literal(text, (at, after)):
                return False
        at = after
    return True
