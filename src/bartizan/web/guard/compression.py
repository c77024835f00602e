"""Undo a body's Content-Encoding, up to a limit on what that yields."""

import sys
import zlib
from collections.abc import Callable
from functools import partial

import brotli

from bartizan.web.guard.request import UninspectableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAX_CODINGS = 2
_MAX_MEMBERS = 64


def _join_members(
    open_member: Callable[[], "zlib._Decompress | zstd.ZstdDecompressor"], packed: bytes, most: int
) -> tuple[bytes, bool]:
    """Return up to `most` bytes, and whether that is all."""
    unpacked = bytearray()
    for _ in range(_MAX_MEMBERS):
        stream = open_member()
        unpacked += stream.decompress(packed, most + 1 - len(unpacked))
        if not stream.eof or len(unpacked) > most or not (packed := stream.unused_data):
            break
    return bytes(unpacked[:most]), stream.eof and not packed and len(unpacked) <= most


def _inflate(packed: bytes, most: int) -> tuple[bytes, bool]:
    has_header = packed.startswith(b"\x1f\x8b") or int.from_bytes(packed[:2]) % 31 == 0
    window = 32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS
    return _join_members(partial(zlib.decompressobj, window), packed, most)


def _unpack_brotli(packed: bytes, most: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    unpacked = stream.process(packed, output_buffer_limit=most + 1)
    return unpacked[:most], stream.is_finished() and len(unpacked) <= most


_DECOMPRESSORS: dict[bytes, Callable[[bytes, int], tuple[bytes, bool]]] = {
    **dict.fromkeys((b"gzip", b"x-gzip", b"deflate"), _inflate),
    b"br": _unpack_brotli,
    b"zstd": partial(_join_members, zstd.ZstdDecompressor),
}


def decompress(packed: bytes, codings: list[bytes], most: int) -> tuple[bytes, bool]:
    """Return up to `most` bytes, and whether that is all. The outermost coding comes first."""
    if len(codings) > _MAX_CODINGS or not set(codings) <= _DECOMPRESSORS.keys():
        raise UninspectableError(
            415, "the body has an encoding other than gzip, deflate, br or zstd"
        )
    is_all = True
    for coding in codings:
        try:
            packed, is_whole = _DECOMPRESSORS[coding](packed, most)
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise UninspectableError(400, "the body cannot be unpacked") from error
        is_all &= is_whole
    return packed, is_all
