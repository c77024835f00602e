"""Take off what Docker, Kubernetes and their tools put around each line. Line numbers are kept.

A runtime cuts a long line into parts, and lines of another stream or container may come between
them.
"""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import msgspec

_TIMESTAMP = rb"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d) "
# `docker compose logs`, `kubectl logs --prefix`, `--timestamps`, and CRI's files on a node.
_TOOL = rb"[\w.-]+ +\| |\[pod/[\w./-]+\] "
_PREFIX = re.compile(rb"\n(%b)?(?:%b(?:(stdout|stderr) (?:F |(P) ))?)?" % (_TOOL, _TIMESTAMP))
_CERTAIN_PREFIX = re.compile(rb"%b|%b(?:std(?:out|err) [FP] |[{\d])" % (_TOOL, _TIMESTAMP))
_DOCKER_PART = 16 << 10

# A line's text, the stream that it belongs to, and whether more of it is to come.
Part: TypeAlias = tuple[bytes, Hashable, object]


class Wrapping(Protocol):
    """What a container runtime or log shipper put around each line of a log."""

    def parts(self, chunk: bytes) -> Iterable[Part]:
        """Take each line of the chunk apart, without joining split lines."""

    def unwrap(self, chunk: bytes) -> bytes:
        """The lines as the server wrote them."""


def _rejoin(parts: Iterable[Part]) -> bytes:
    """Join the parts of split lines. Blank lines replace the later parts, to keep line numbers."""
    lines: list[bytes] = []
    unfinished: dict[Hashable, int] = {}
    for text, stream, is_partial in parts:
        if unfinished and stream in unfinished:
            lines[unfinished[stream] if is_partial else unfinished.pop(stream)] += text
            text = b""
        elif is_partial:
            unfinished[stream] = len(lines)
        lines.append(text)
    return b"\n".join(lines) + b"\n"


@dataclass(frozen=True)
class _Bare:
    def parts(self, chunk: bytes) -> Iterator[Part]:
        return ((line, None, False) for line in chunk.removesuffix(b"\n").split(b"\n"))

    def unwrap(self, chunk: bytes) -> bytes:
        return chunk


BARE = _Bare()


@dataclass(frozen=True)
class _Prefixed:
    def parts(self, chunk: bytes) -> Iterator[Part]:
        containers, streams, marks, texts = self._columns(chunk)
        return zip(texts, zip(containers, streams, strict=True), marks, strict=True)

    def unwrap(self, chunk: bytes) -> bytes:
        *_, marks, texts = self._columns(chunk)
        return _rejoin(self.parts(chunk)) if any(marks) else b"\n".join(texts) + b"\n"

    def _columns(self, chunk: bytes) -> list[list[bytes]]:
        pieces, width = _PREFIX.split(b"\n" + chunk.removesuffix(b"\n")), _PREFIX.groups + 1
        return [pieces[place::width] for place in range(1, width + 1)]


class _Container(msgspec.Struct, frozen=True):
    namespace_name: str = ""
    pod_name: str = ""
    container_name: str = ""


class _Record(msgspec.Struct):
    """A JSON line from Docker, or from a shipper such as Fluent Bit, with CRI's P or F tag."""

    log: str
    stream: str
    tag: str = msgspec.field(name="_p", default="")
    logtag: str = ""
    kubernetes: _Container | str | None = None


_RECORD = msgspec.json.Decoder(_Record)


def _record(line: bytes) -> _Record | None:
    try:
        return _RECORD.decode(line)
    except (msgspec.DecodeError, UnicodeError):
        return None


@dataclass(frozen=True)
class _InJson:
    # Docker leaves the line break off all parts but the last. A shipper may drop every one.
    keeps_line_breaks: bool

    def parts(self, chunk: bytes) -> Iterator[Part]:
        return map(self._part, chunk.removesuffix(b"\n").split(b"\n"))

    def unwrap(self, chunk: bytes) -> bytes:
        return _rejoin(self.parts(chunk))

    def _part(self, line: bytes) -> Part:
        if (record := _record(line)) is None:
            return line, None, False
        text, tag = record.log.encode(), record.tag or record.logtag
        is_partial = tag == "P" if tag else self.keeps_line_breaks and not text.endswith(b"\n")
        stream = record.stream, record.kubernetes
        return text.removesuffix(b"\n").replace(b"\n", b" "), stream, is_partial


def find_wrapping(lines: list[bytes]) -> Wrapping:
    """Recognise the wrapping from a file's first lines."""
    if texts := [record.log.encode() for record in map(_record, lines) if record]:
        are_all_parts = min(map(len, texts)) >= _DOCKER_PART
        return _InJson(are_all_parts or any(text.endswith(b"\n") for text in texts))
    return _Prefixed() if any(map(_CERTAIN_PREFIX.match, lines)) else BARE
