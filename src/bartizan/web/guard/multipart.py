"""Find the parts of a multipart body, and tell whether every parser would find the same.

Parsers differ on odd input: some split at a boundary in the middle of a line, and some take the
last of two names. So files are treated as files only in a body written as browsers write it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from bartizan.web.guard.body import BLOCK_SIZE, Body
from bartizan.web.guard.request import UninspectableError

_BOUNDARIES = re.compile(rb"[;,]\s*boundary\s*[*=]", re.IGNORECASE)
# Parsers unescape a boundary, or end it, at characters other than these.
_BOUNDARY = re.compile(
    rb"""[ -~]*; *boundary=(?:"([\w'()*+,./:=? -]{0,199}[\w'()*+,./:=?-])"|"""
    rb"([\w'()*+./:=?-]{1,200})) *(?:;[ -~]*)?",
    re.IGNORECASE,
)
_TOKEN = re.compile(rb"[\w'*+.-]+")
_DISPOSITIONS = re.compile(rb"content-disposition", re.IGNORECASE)
_STANDARD_HEADERS = re.compile(
    rb"(?:\r\n(?:content-transfer-encoding: ?(?:binary|[78]bit|(?P<coding>base64|quoted-printable))"
    rb'|content-disposition: ?form-data; ?name=(?:"[^"\\;\r\n]*"|[\w.-]+)'
    rb'(?:; ?filename=(?:""|(?P<file>"[^"\r\n]*[^"\\\r\n]"|[\w.-]+)))?'
    rb"(?:; ?filename\*=(?:utf-8|iso-8859-1|us-ascii)'[\w-]*'[\w%.~!$&+-]+)?"
    rb'|content-disposition: ?(?:attachment|inline)(?:; ?(?:file)?name=(?:"[\w .-]+"|[\w.-]+))*'
    rb"|(?!content-(?:disposition|transfer-encoding))[\w-]+:[ -~]*))+",
    re.IGNORECASE,
)
MAX_PARTS = 100_000
_ENDINGS = (b"--", b"--\r\n", b"--\n", b"--\r\n\r\n")
_MAX_HEADERS, _MAX_CONTENT_TYPE = 8192, 1024


@dataclass(frozen=True, slots=True)
class BodyPart:
    """One part of a multipart body: its headers, and where its content lies."""

    headers: bytes
    start: int  # of its content
    end: int
    is_standard: bool = True  # it is written as browsers write it, so all parsers agree on it
    is_file: bool = False
    is_encoded: bool = False  # in base64 or quoted-printable


def _find_all(body: Body, pattern: bytes) -> Iterator[int]:
    """Yield where each match in the body starts. A match must be no longer than the pattern."""
    for start in range(0, body.size, BLOCK_SIZE):
        block = body.read(start, start + BLOCK_SIZE + len(pattern))
        places = (found.start() for found in re.finditer(pattern, block))
        yield from (start + place for place in places if place < BLOCK_SIZE)


def _read_part(body: Body, start: int, delimiter: int) -> BodyPart:
    """Parse the part between the end of one delimiter and the start of the next."""
    head = body.read(start, min(start + _MAX_HEADERS, delimiter))
    headers, blank, _ = head.partition(b"\r\n\r\n")
    if not blank:
        headers, blank, _ = headers.partition(b"\n\n")
    content, standard = start + len(headers) + len(blank), _STANDARD_HEADERS.fullmatch(headers)
    is_closed = content <= delimiter - 2 and body.read(delimiter - 2, delimiter) == b"\r\n"
    end = delimiter - 2 * is_closed
    if standard and is_closed and len(blank) == 4 and len(_DISPOSITIONS.findall(headers)) <= 1:
        is_file, is_encoded = bool(standard["file"]), bool(standard["coding"])
        return BodyPart(headers, content, end, is_file=is_file, is_encoded=is_encoded)
    return BodyPart(headers, content, end, is_standard=False)


def _refuse_hidden_parts(body: Body, parts: list[BodyPart], short_boundary: bytes) -> None:
    """Refuse a body that has more parts under a shortened boundary.

    Java's clients leave a boundary such as `----=_Part_1` unquoted. Werkzeug ends it at the `=`,
    and so would find a form's field inside what other parsers take for a file.
    """
    if next(_find_all(body, rb"--%b\s" % re.escape(short_boundary)), None) is None:
        return
    declared = sum(part.is_standard and bool(_DISPOSITIONS.search(part.headers)) for part in parts)
    found = _find_all(body, rb"(?i)[\r\n]content-disposition")
    if next(islice(found, declared, None), None) is not None:
        raise UninspectableError(400, "parsers would split the multipart body in different ways")


def find_parts(body: Body, content_type: bytes, max_parts: int) -> list[BodyPart]:
    """Split a body at its boundary, or raise `UninspectableError` if that is ambiguous."""
    boundary = len(content_type) <= _MAX_CONTENT_TYPE and _BOUNDARY.fullmatch(content_type)
    if not boundary or len(_BOUNDARIES.findall(content_type)) != 1:
        raise UninspectableError(400, "the multipart body has no single, plain boundary")
    delimiter, max_parts = b"--" + (boundary[1] or boundary[2]), min(max_parts, MAX_PARTS)
    places = list(islice(_find_all(body, re.escape(delimiter)), max_parts + 2))
    if len(places) > max_parts + 1:
        raise UninspectableError(413, "the body has too many fields")
    starts = [0, *(place + len(delimiter) for place in places)]
    preamble, *spans = zip(starts, [*places, body.size], strict=True)
    if spans and body.read(spans[-1][0], spans[-1][0] + _MAX_HEADERS) in _ENDINGS:
        spans.pop()
    # Django reads what lies before the first delimiter or after the last as parts too.
    has_preamble = preamble[1] > len(b"\r\n") or body.read(*preamble).strip()
    parts = [_read_part(body, *span) for span in [preamble] * bool(has_preamble) + spans]
    if (token := _TOKEN.match(boundary[2] or b"")) and token[0] != boundary[2]:
        _refuse_hidden_parts(body, parts, token[0])
    return parts
