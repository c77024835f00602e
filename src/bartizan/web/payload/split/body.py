"""Decide how a body is parsed.

Its content decides where it can, since clients mislabel bodies. But a body whose Content-Type says
text is never taken for binary.
"""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import contains_any, peek, word_list
from bartizan.web.payload.decode import STRING_ESCAPES
from bartizan.web.payload.fields import Field, Kind, span_of
from bartizan.web.payload.split.content import content_kind, text_kind
from bartizan.web.payload.split.json import looks_like_json
from bartizan.web.payload.split.urls import starts_with_pair

_FORM, _XML = word_list(b"urlencoded"), word_list(b"/xml", b"+xml")
_TEXT = word_list(b"text/", b"json", b"/xml", b"+xml", b"urlencoded", b"script", b"graphql")
_UTF_8_MARK = chars.literal(b"\xef\xbb\xbf")


@kernel
def declares_form(text: Bytes, content_type: Span) -> bool:
    return contains_any(text, content_type, _FORM)


@kernel
def declares_text(text: Bytes, content_type: Span) -> bool:
    return contains_any(text, content_type, _TEXT)


@kernel
def _body_kind(text: Bytes, body: Span, content_type: Span) -> int:
    start, end = body
    kind = text_kind(text, body) if declares_text(text, content_type) else content_kind(text, body)
    if kind == Kind.VALUE.value and looks_like_json(text, start, end):
        return Kind.JSON.value
    if declares_form(text, content_type) and kind != Kind.WIDE_TEXT.value:
        return Kind.FORM.value
    if kind == Kind.VALUE.value and contains_any(text, content_type, _XML):
        return Kind.XML.value
    # Some frameworks parse a body with no type as a form, whatever bytes it holds.
    may_be_form = kind == Kind.VALUE.value or content_type[0] == content_type[1]
    return Kind.FORM.value if may_be_form and starts_with_pair(text, start, end) else kind


@kernel
def classify_body(text: Bytes, body: Field, content_type: Span) -> None:
    """Give the field of a body, or of a part with no name, its kind."""
    start, end = span_of(body)
    body.start += len(_UTF_8_MARK) * chars.starts_with(text, start, end, _UTF_8_MARK)
    start, end = span_of(body)
    body.kind = _body_kind(text, (start, end), content_type)
    is_string = peek(text, start, end) == chars.QUOTE and peek(text, start + 1, end) != chars.QUOTE
    if body.kind == Kind.VALUE.value and is_string:
        body.escapes = STRING_ESCAPES  # a string alone is JSON too
