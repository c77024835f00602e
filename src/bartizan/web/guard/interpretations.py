"""Every way in which a framework may read a request, each as one input for the kernel."""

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
    """One input for the kernel."""

    data: bytes
    kind: int = Kind.REQUEST.value
    may_be_excused: bool = True
    has_names: bool = True  # or else any of it may be a password
    must_be_binary: bool = False  # it is only the start of a body, and text is read in full


def _loose(texts: Iterable[bytes]) -> Interpretation:
    """Many values as one input."""
    values = [text.decode("utf-8", "replace") for text in texts]
    return Interpretation(
        msgspec.json.encode(values), Kind.JSON.value, may_be_excused=False, has_names=False
    )


def _form_values(form: bytes) -> list[bytes]:
    if form.count(b"&") + form.count(b"=") > 2 * MAX_PARTS:
        raise UninspectableError(413, "the form has too many fields for its charset")
    return [unquote_to_bytes(piece) for piece in re.split(rb"[&=]", form.replace(b"+", b" "))]


def _is_form(request: Request) -> bool:
    return b"urlencoded" in request.header(b"content-type").lower()


def _in_other_charsets(request: Request, body: bytes) -> Iterator[Interpretation]:
    """Django reads even the query in the charset that Content-Type declares."""
    for charset in charsets.hiding_charsets(request.header(b"content-type")):
        text = charsets.transcode(body, charset)
        forms = [request.query, *((body, text) if _is_form(request) else ())]
        yield _loose(charsets.transcode(one, charset) for one in _form_values(b"&".join(forms)))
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
    boundary = secrets.token_hex().encode()
    headers = [(b"content-type", b"multipart/form-data; boundary=" + boundary)]
    carrier = Request(request.method, b"/", headers, request.peer)
    return Interpretation(
        carrier.with_body(b"--%b%b\r\n\r\n%b" % (boundary, part.headers, content))
    )


def _read_file(request: Request, body: Body, part: BodyPart, most: int) -> Iterator[Interpretation]:
    """All of a file, in windows of `most` bytes. Each repeats the file's start, which shows what
    kind it is, and the text before it, however much white space lies between."""
    opening = before = b""
    for at in range(part.start, part.end, most):
        window = before + body.read(at, min(at + most, part.end))
        yield _as_only_part(request, part, opening + window)
        opening = opening or window[:_OVERLAP] + _OPEN_TAGS
        text_end = len(window.rstrip(_WHITE_SPACE))
        before = window[max(text_end - _OVERLAP, 0) : text_end + 1]


def _abridge(body: Body, files: list[BodyPart], most: int) -> bytes:
    """The body without the content of the files, cut one byte after `most`."""
    ends = [*(part.start for part in files), body.size]
    pieces = []
    for start, end in zip([0, *(part.end for part in files)], ends, strict=True):
        pieces.append(body.read(start, min(end, start + most + 1)))
        most -= len(pieces[-1])
    return b"".join(pieces)


def _decode_parts(
    request: Request, body: Body, parts: list[BodyPart], is_usual: bool
) -> Iterator[Interpretation]:
    """What frameworks decode before they hand it over. In a body that parsers could cut in
    different ways, any part may turn out to be a form's field."""
    declarations = b"\n".join([request.header(b"content-type"), *(one.headers for one in parts)])
    hiding = charsets.hiding_charsets(declarations)
    values = [name for part in parts for name in charsets.encoded_parameters(part.headers)]
    for part in parts:
        if is_usual and not part.is_encoded and (part.is_file or not hiding):
            continue
        content = body.read(part.start, part.end)
        decoded = list(_transfer_decoded(part.headers, content))
        if is_usual and part.is_encoded:
            yield from (_as_only_part(request, part, one) for one in decoded)
        if not is_usual or (hiding and not part.is_file):
            values += [content, *decoded]
    if values:
        yield _loose(values)
    for charset in hiding:
        texts = [*_form_values(request.query), *values]
        yield _loose(charsets.transcode(text, charset) for text in texts)


def _read_multipart(request: Request, body: Body, policy: Policy) -> Iterator[Interpretation]:
    try:
        parts = find_parts(body, request.header(b"content-type"), policy.max_fields)
    except UninspectableError:
        yield Interpretation(
            request.with_body(body.read(0, policy.max_text)), may_be_excused=False, has_names=False
        )
        raise
    is_usual = all(part.is_usual for part in parts)
    is_large = body.is_large or body.size > policy.max_text
    files = [one for one in parts if is_usual and is_large and one.is_file and not one.is_encoded]
    short = _abridge(body, files, policy.max_text)
    yield Interpretation(request.with_body(short), may_be_excused=is_usual)
    if body.is_cut:
        raise UninspectableError(413, "the body is larger than max_upload")
    if len(short) > policy.max_text:
        raise UninspectableError(413, TOO_LONG)
    yield from _decode_parts(request, body, parts, is_usual)
    for part in files:
        yield from _read_file(request, body, part, max(policy.max_text, BLOCK_SIZE))


def _read_whole(request: Request, text: bytes, is_all: bool) -> Iterator[Interpretation]:
    """The readings that have names come first, since only the first attack found is explained."""
    try:
        others = list(_in_other_charsets(request, text))
    except UninspectableError:
        yield Interpretation(request.with_body(text), has_names=False)
        raise
    yield from sorted(others, key=lambda interpretation: not interpretation.has_names)
    has_names = not (others and text)
    yield Interpretation(request.with_body(text), has_names=has_names, must_be_binary=not is_all)
    if others and not is_all:
        raise UninspectableError(413, TOO_LONG)


def _read_packed(request: Request, packed: bytes) -> Iterator[Interpretation]:
    """An application that ignores Content-Encoding gets these bytes, and a form parser finds
    fields in any bytes."""
    yield Interpretation(packed, Kind.BINARY.value, may_be_excused=False, has_names=False)
    if _is_form(request):
        pairs = b"".join(_NAMED_PAIR.findall(packed))
        yield Interpretation(pairs, Kind.FORM.value, may_be_excused=False, has_names=False)


def interpretations(request: Request, body: Body, policy: Policy) -> Iterator[Interpretation]:
    """Raises `UninspectableError` after all that can be read, if some of it cannot."""
    if body.fault:
        yield Interpretation(request.with_body(b""))
        raise body.fault
    content_types = {value for name, value in request.headers if name == b"content-type"}
    if not body.size and not content_types:
        yield Interpretation(request.with_body(b""))
        return
    codings = request.codings() if body.size else []
    if len(content_types) > 1 or (request.is_multipart and codings):
        yield Interpretation(request.with_body(body.read(0, policy.max_text)))
        raise UninspectableError(
            400, "the request has two content types, or is multipart and packed"
        )
    if request.is_multipart and body.size:
        yield from _read_multipart(request, body, policy)
        return
    start = body.read(0, policy.max_text)
    if not codings:
        yield from _read_whole(request, start, not body.is_cut)
        return
    try:
        unpacked, is_all = decompress(start, codings, policy.max_text)
    except UninspectableError:
        yield Interpretation(request.with_body(b""))
        yield from _read_packed(request, start)
        raise
    yield from _read_whole(request, unpacked, is_all and not body.is_cut)
    yield from _read_packed(request, start)
