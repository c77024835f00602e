"""List the ways in which frameworks may parse a request, so that each of them is inspected."""

import binascii
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec

from bartizan.web.guard import charsets
from bartizan.web.guard.body import BLOCK_SIZE, Body
from bartizan.web.guard.compression import decompress
from bartizan.web.guard.multipart import MAX_PARTS, BodyPart, find_parts
from bartizan.web.guard.request import Request, UninspectableError
from bartizan.web.payload.fields import Kind
from bartizan.web.policy.policy import Policy

TOO_LONG = "the body has more text than max_text"
_OVERLAP = 1024  # of the windows over a file
_WHITE_SPACE = bytes(range(ord(" ") + 1))
_OPEN_TAGS = b"""<a b="<a b='<a """  # whatever the window before may have left open
_NAMED_PAIR = re.compile(rb"(?:^|&)[\w%+.$\[\]-]++=[^&]*")


class Interpretation(NamedTuple):
    """A request, or part of one, as some framework would parse it: one input for the kernel."""

    data: bytes
    kind: int = Kind.REQUEST.value
    may_be_excused: bool = True  # whether exclusions for body fields apply to it
    has_names: bool = True  # if not, any value may be a password, so none is quoted
    must_be_binary: bool = False  # it is a truncated body, which is allowed only if not text


def _unnamed(data: bytes, kind: int = Kind.REQUEST.value) -> Interpretation:
    """An input whose field names are unknown or unreliable, so no field exclusion applies."""
    return Interpretation(data, kind, may_be_excused=False, has_names=False)


def _as_values(texts: Iterable[bytes]) -> Interpretation:
    """Pack many values into one input, as a JSON list."""
    values = [text.decode("utf-8", "replace") for text in texts]
    return _unnamed(msgspec.json.encode(values), Kind.JSON.value)


def _form_values(form: bytes) -> list[bytes]:
    if form.count(b"&") + form.count(b"=") > 2 * MAX_PARTS:
        raise UninspectableError(413, "the form has too many fields for its charset")
    return [unquote_to_bytes(piece) for piece in re.split(rb"[&=]", form.replace(b"+", b" "))]


def _is_form(request: Request) -> bool:
    return b"urlencoded" in request.header(b"content-type").lower()


def _in_other_charsets(request: Request, body: bytes) -> Iterator[Interpretation]:
    """Transcode the request from each charset that it declares or implies.

    The query is transcoded too, since Django decodes it by the charset in Content-Type.
    """
    for charset in charsets.non_ascii_charsets(request.header(b"content-type")):
        text = charsets.transcode(body, charset)
        forms = [request.query, *((body, text) if _is_form(request) else ())]
        yield _as_values(charsets.transcode(one, charset) for one in _form_values(b"&".join(forms)))
        yield Interpretation(request.with_body(text))
    if charset_found := charsets.wide_charset(body):
        yield Interpretation(request.with_body(charsets.transcode(body, charset_found)))


def _transfer_decoded(headers: bytes, content: bytes) -> Iterator[bytes]:
    if b"quoted-printable" in headers.lower():
        yield binascii.a2b_qp(content)
    if b"base64" in headers.lower():
        with suppress(binascii.Error):
            yield binascii.a2b_base64(content + b"==")


def _as_only_part(request: Request, part: BodyPart, content: bytes) -> Interpretation:
    """Wrap one multipart part, with the given content, in a request of its own."""
    boundary = secrets.token_hex().encode()
    headers = [(b"content-type", b"multipart/form-data; boundary=" + boundary)]
    carrier = Request(request.method, b"/", headers, request.peer)
    body = b"--%b%b\r\n\r\n%b" % (boundary, part.headers, content)
    return Interpretation(carrier.with_body(body))


def _read_file(request: Request, body: Body, part: BodyPart, size: int) -> Iterator[Interpretation]:
    """Cover a large uploaded file in windows of `size` bytes.

    Each window repeats the file's start, which shows its type, and the last text before the window,
    however much white space lies between.
    """
    opening = before = b""
    for at in range(part.start, part.end, size):
        window = before + body.read(at, min(at + size, part.end))
        yield _as_only_part(request, part, opening + window)
        opening = opening or window[:_OVERLAP] + _OPEN_TAGS
        text_end = len(window.rstrip(_WHITE_SPACE))
        before = window[max(text_end - _OVERLAP, 0) : text_end + 1]


def _without_files(body: Body, files: list[BodyPart], limit: int) -> bytes:
    """The body without the content of the files, cut one byte after `limit`."""
    ends = [*(part.start for part in files), body.size]
    pieces = []
    for start, end in zip([0, *(part.end for part in files)], ends, strict=True):
        pieces.append(body.read(start, min(end, start + limit + 1)))
        limit -= len(pieces[-1])
    return b"".join(pieces)


def _decode_parts(
    request: Request, body: Body, parts: list[BodyPart], is_standard: bool
) -> Iterator[Interpretation]:
    """Undo the charsets and transfer encodings of multipart parts, as frameworks do.

    If parsers could split the body in different ways, every part is also inspected as a value.
    """
    declarations = b"\n".join([request.header(b"content-type"), *(one.headers for one in parts)])
    declared = charsets.non_ascii_charsets(declarations)
    values = [name for part in parts for name in charsets.encoded_parameters(part.headers)]
    for part in parts:
        if is_standard and not part.is_encoded and (part.is_file or not declared):
            continue
        content = body.read(part.start, part.end)
        decoded = list(_transfer_decoded(part.headers, content))
        if is_standard and part.is_encoded:
            yield from (_as_only_part(request, part, one) for one in decoded)
        if not is_standard or (declared and not part.is_file):
            values += [content, *decoded]
    if values:
        yield _as_values(values)
    for charset in declared:
        texts = [*_form_values(request.query), *values]
        yield _as_values(charsets.transcode(text, charset) for text in texts)


def _read_multipart(request: Request, body: Body, policy: Policy) -> Iterator[Interpretation]:
    try:
        parts = find_parts(body, request.header(b"content-type"), policy.max_fields)
    except UninspectableError:
        yield _unnamed(request.with_body(body.read(0, policy.max_text)))
        raise
    is_standard = all(part.is_standard for part in parts)
    streams_files = is_standard and (body.is_large or body.size > policy.max_text)
    files = [part for part in parts if streams_files and part.is_file and not part.is_encoded]
    short = _without_files(body, files, policy.max_text)
    yield Interpretation(request.with_body(short), may_be_excused=is_standard)
    if body.is_truncated:
        raise UninspectableError(413, "the body is larger than max_upload")
    if len(short) > policy.max_text:
        raise UninspectableError(413, TOO_LONG)
    yield from _decode_parts(request, body, parts, is_standard)
    for part in files:
        yield from _read_file(request, body, part, max(policy.max_text, BLOCK_SIZE))


def _read_whole(request: Request, text: bytes, is_truncated: bool) -> Iterator[Interpretation]:
    """Interpret a body that is not multipart, in each charset and as it was sent.

    Interpretations with field names come first, since only the first attack found is explained.
    """
    try:
        others = list(_in_other_charsets(request, text))
    except UninspectableError:
        yield Interpretation(request.with_body(text), has_names=False)
        raise
    yield from sorted(others, key=lambda interpretation: not interpretation.has_names)
    has_names = not (others and text)
    yield Interpretation(request.with_body(text), has_names=has_names, must_be_binary=is_truncated)
    if others and is_truncated:
        raise UninspectableError(413, TOO_LONG)


def _read_compressed(request: Request, compressed: bytes) -> Iterator[Interpretation]:
    """Interpret the compressed bytes themselves.

    An application that ignores Content-Encoding gets them, and a form parser finds fields in any
    bytes.
    """
    yield _unnamed(compressed, Kind.BINARY.value)
    if _is_form(request):
        yield _unnamed(b"".join(_NAMED_PAIR.findall(compressed)), Kind.FORM.value)


def interpretations(request: Request, body: Body, policy: Policy) -> Iterator[Interpretation]:
    """Yield every interpretation of a request.

    If part of it cannot be inspected, yield the rest and then raise `UninspectableError`.
    """
    content_types = {value for name, value in request.headers if name == b"content-type"}
    if body.fault or not (body.size or content_types):
        yield Interpretation(request.with_body(b""))
        if body.fault:
            raise body.fault
        return
    codings = request.codings() if body.size else []
    if len(content_types) > 1 or (request.is_multipart and codings):
        yield Interpretation(request.with_body(body.read(0, policy.max_text)))
        raise UninspectableError(400, "the request has two content types, or compressed multipart")
    if request.is_multipart and body.size:
        yield from _read_multipart(request, body, policy)
        return
    start = body.read(0, policy.max_text)
    if not codings:
        yield from _read_whole(request, start, body.is_truncated)
        return
    try:
        plain, is_complete = decompress(start, codings, policy.max_text)
    except UninspectableError:
        yield Interpretation(request.with_body(b""))
        yield from _read_compressed(request, start)
        raise
    yield from _read_whole(request, plain, body.is_truncated or not is_complete)
    yield from _read_compressed(request, start)
