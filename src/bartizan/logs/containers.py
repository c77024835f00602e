"""Take off what Docker, Kubernetes and their tools put around each line. Line numbers are kept."""

import re
from collections.abc import Callable, Iterable

import msgspec

_STAMP = rb"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d) "
# `docker compose logs`, `kubectl logs --prefix`, `--timestamps`, and CRI's files on a node.
_TOOL = rb"[\w.-]+ +\| |\[pod/[\w./-]+\] "
_PREFIX = re.compile(rb"\n(?:%b)?(?:%b(?:std(?:out|err) (?:F |(P) ))?)?" % (_TOOL, _STAMP))
_SURE = re.compile(rb"%b|%b(?:std(?:out|err) [FP] |[{\d])" % (_TOOL, _STAMP))


class _DockerLine(msgspec.Struct):
    log: str
    stream: str


_DOCKER = msgspec.json.Decoder(_DockerLine)


def _rejoin(lines: Iterable[tuple[bytes, object]]) -> bytes:
    """A runtime cuts a long line into parts. Join them, and leave blank lines in their place."""
    joined, owed = [], 0
    for text, is_partial in lines:
        joined.append(text if is_partial else text + b"\n" * (owed + 1))
        owed = owed + 1 if is_partial else 0
    return b"".join(joined)


def _strip_prefixes(chunk: bytes) -> bytes:
    _, *pieces = _PREFIX.split(b"\n" + chunk.removesuffix(b"\n"))
    marks, texts = pieces[::2], pieces[1::2]
    return _rejoin(zip(texts, marks, strict=True)) if any(marks) else b"\n".join(texts) + b"\n"


def _docker_line(line: bytes) -> tuple[bytes, bool]:
    try:
        text = _DOCKER.decode(line).log.encode()
    except (msgspec.DecodeError, UnicodeError):
        return line, False
    return text.removesuffix(b"\n").replace(b"\n", b" "), not text.endswith(b"\n")


def _unwrap_docker(chunk: bytes) -> bytes:
    return _rejoin(map(_docker_line, chunk.removesuffix(b"\n").split(b"\n")))


def _as_it_is(chunk: bytes) -> bytes:
    return chunk


def find_unwrapper(lines: list[bytes]) -> Callable[[bytes], bytes]:
    """Judge by a file's first lines."""
    if any(_docker_line(line)[0] != line for line in lines):
        return _unwrap_docker
    return _strip_prefixes if any(map(_SURE.match, lines)) else _as_it_is
