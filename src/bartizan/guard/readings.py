"""Every way in which a framework may read a request, each as one input for the kernel."""

import binascii
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec

from bartizan.guard import content
from bartizan.guard.policy import Policy
from bartizan.guard.request import BLOCK_SIZE, Body, Request, UnreadableError
from bartizan.guard.uploads import Part, find_parts
from bartizan.payload.fields import Kind

_FILE_START = 64 << 10  # what is read of a binary file in a large upload
_OVERLAP = 1024  # of the windows over a text file
_TOO_LONG = "the body has more text than max_text"


class Reading(NamedTuple):
    """One input for the kernel."""

    data: bytes
    kind: int = Kind.REQUEST.value
    may_be_excused: bool = True
    has_names: bool = True  # or else any of it may be a password


def _loose(texts: Iterable[bytes]) -> Reading:
    """Many values as one input."""
    values = [text.decode("utf-8", "replace") for text in texts]
    return Reading(
        msgspec.json.encode(values), Kind.JSON.value, may_be_excused=False, has_names=False
    )


def _form_values(form: bytes) -> list[bytes]:
    return [unquote_to_bytes(piece) for piece in re.split(rb"[&=]", form.replace(b"+", b" "))]


def _is_form(request: Request) -> bool:
    return b"urlencoded" in request.header(b"content-type").lower()


def _in_other_charsets(
    request: Request, body: bytes, parts: list[tuple[bytes, bytes]]
) -> Iterator[Reading]:
    """Django reads even the query in the charset that Content-Type declares."""
    declarations = b"\n".join([request.header(b"content-type"), *(headers for headers, _ in parts)])
    for charset in content.hiding_charsets(declarations):
        text = content.transcode(body, charset)
        forms = [request.target.partition(b"?")[2], *((body, text) if _is_form(request) else ())]
        values = [*_form_values(b"&".join(forms)), *(value for _, value in parts)]
        yield _loose(content.transcode(value, charset) for value in values)
        if not parts:
            yield Reading(request.with_body(text))
    if charset_found := content.wide_charset(body):
        yield Reading(request.with_body(content.transcode(body, charset_found)))


def _transfer_decoded(parts: list[tuple[bytes, bytes]]) -> Iterator[bytes]:
    for headers, value in parts:
        if b"quoted-printable" in headers.lower():
            yield binascii.a2b_qp(value)
        if b"base64" in headers.lower():
            with suppress(binascii.Error):
                yield binascii.a2b_base64(value + b"==")


def _read_file(request: Request, body: Body, part: Part) -> Iterator[Reading]:
    """All of a text file, or the start of a binary one, in windows that each name its field."""
    start = body.read(part.start, min(part.start + _FILE_START, part.end))
    end = part.start + len(start) if content.is_binary(start) else part.end
    boundary = secrets.token_hex().encode()
    headers = [(b"content-type", b"multipart/form-data; boundary=" + boundary)]
    carrier = Request(request.method, b"/", headers, request.peer)
    for at in range(part.start, end, BLOCK_SIZE):
        window = body.read(at, min(at + BLOCK_SIZE + _OVERLAP, end))
        yield Reading(carrier.with_body(b"--%b%b\r\n\r\n%b" % (boundary, part.headers, window)))


def _abridge(body: Body, files: list[Part], most: int) -> bytes:
    """The body without the content of the files, cut one byte after `most`."""
    ends = [*(part.start for part in files), body.size]
    pieces = []
    for start, end in zip([0, *(part.end for part in files)], ends, strict=True):
        pieces.append(body.read(start, min(end, start + most + 1)))
        most -= len(pieces[-1])
    return b"".join(pieces)


def _read_multipart(request: Request, body: Body, policy: Policy) -> Iterator[Reading]:
    try:
        parts = find_parts(body, request.header(b"content-type"), policy.max_fields)
    except UnreadableError:
        yield Reading(
            request.with_body(body.read(0, policy.max_text)), may_be_excused=False, has_names=False
        )
        raise
    is_usual = all(part.is_usual for part in parts)
    files = [part for part in parts if part.is_file and is_usual and body.size > policy.max_text]
    short = _abridge(body, files, policy.max_text)
    yield Reading(request.with_body(short), may_be_excused=is_usual)
    if body.is_cut:
        raise UnreadableError(413, "the body is larger than max_upload")
    if len(short) > policy.max_text:
        raise UnreadableError(413, _TOO_LONG)
    fields = [
        (part.headers, body.read(part.start, part.end))
        for part in parts
        if not (part.is_file and is_usual)
    ]
    if not is_usual:
        yield _loose([*(value for _, value in fields), *_transfer_decoded(fields)])
    yield from _in_other_charsets(request, b"", fields)
    for part in files:
        yield from _read_file(request, body, part)


def _read_whole(
    request: Request, text: bytes, is_all: bool, is_packed: bool = False
) -> Iterator[Reading]:
    """The readings that have names come first, since only the first attack found is explained."""
    try:
        others = list(_in_other_charsets(request, text, []))
    except UnreadableError:
        yield Reading(request.with_body(text), has_names=False)
        raise
    yield from sorted(others, key=lambda reading: not reading.has_names)
    yield Reading(request.with_body(text), has_names=not (is_packed or (others and text)))
    # A form parser finds the fields in any bytes, and so does a parser of another charset.
    if not is_all and (others or _is_form(request) or not content.is_binary(text)):
        raise UnreadableError(413, _TOO_LONG)


def readings(request: Request, body: Body, policy: Policy) -> Iterator[Reading]:
    """Raises `UnreadableError` after all that can be read, if some of it cannot."""
    content_types = {value for name, value in request.headers if name == b"content-type"}
    if not body.size and not content_types:
        yield Reading(request.with_body(b""))
        return
    start, codings = body.read(0, policy.max_text), request.codings() if body.size else []
    if len(content_types) > 1 or (request.is_multipart and codings):
        yield Reading(request.with_body(start))
        raise UnreadableError(400, "the request has two content types, or is multipart and packed")
    if request.is_multipart and body.size:
        yield from _read_multipart(request, body, policy)
        return
    yield from _read_whole(request, start, not body.is_cut, bool(codings))
    if codings:
        unpacked, is_all = content.unpack(start, codings, policy.max_text)
        yield from _read_whole(request, unpacked, is_all and not body.is_cut)
