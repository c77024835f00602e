"""Undo a body's Content-Encoding, up to a limit on the decompressed size."""

import sys
import zlib
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import brotli

from bartizan.web.guard.request import UninspectableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_OpenMember: TypeAlias = Callable[[], "zlib._Decompress | zstd.ZstdDecompressor"]

_MAX_CODINGS = 2
_MAX_MEMBERS = 64


def _join_members(open_member: _OpenMember, compressed: bytes, limit: int) -> tuple[bytes, bool]:
    """Decompress concatenated streams; return up to `limit` bytes, and whether that is all."""
    plain = bytearray()
    for _ in range(_MAX_MEMBERS):
        stream = open_member()
        plain += stream.decompress(compressed, limit + 1 - len(plain))
        if not stream.eof or len(plain) > limit or not (compressed := stream.unused_data):
            break
    return bytes(plain[:limit]), stream.eof and not compressed and len(plain) <= limit


def _inflate(compressed: bytes, limit: int) -> tuple[bytes, bool]:
    has_header = compressed.startswith(b"\x1f\x8b") or int.from_bytes(compressed[:2]) % 31 == 0
    window = 32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS
    return _join_members(partial(zlib.decompressobj, window), compressed, limit)


def _decompress_brotli(compressed: bytes, limit: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    plain = stream.process(compressed, output_buffer_limit=limit + 1)
    return plain[:limit], stream.is_finished() and len(plain) <= limit


_DECOMPRESSORS: dict[bytes, Callable[[bytes, int], tuple[bytes, bool]]] = {
    **dict.fromkeys((b"gzip", b"x-gzip", b"deflate"), _inflate),
    b"br": _decompress_brotli,
    b"zstd": partial(_join_members, zstd.ZstdDecompressor),
}


def decompress(compressed: bytes, codings: list[bytes], limit: int) -> tuple[bytes, bool]:
    """Undo the codings, outermost first; return up to `limit` bytes, and whether that is all."""
    if len(codings) > _MAX_CODINGS or not set(codings) <= _DECOMPRESSORS.keys():
        raise UninspectableError(415, "the body's encoding is not gzip, deflate, br or zstd")
    is_complete = True
    for coding in codings:
        try:
            compressed, is_whole = _DECOMPRESSORS[coding](compressed, limit)
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise UninspectableError(400, "the body cannot be decompressed") from error
        is_complete &= is_whole
    return compressed, is_complete
