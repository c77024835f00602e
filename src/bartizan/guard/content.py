"""What a body holds once it is unpacked, and read in the charset that a framework would use."""

import encodings
import json
import pkgutil
import re
import zlib
from functools import cache

from bartizan.guard.request import UnreadableError
from bartizan.payload import chars

_MAX_CODINGS = 2
_MAX_MEMBERS = 64
_MAX_CHARSETS = 4
_BINARY_SHARE = 32  # one control byte in so many
# Without DEL, which JSON may hold unescaped.
_CONTROLS = bytes(byte for byte in range(0x20) if chars.TRAITS[byte] & chars.CONTROL)
# Any other spelling of a charset parameter is refused, since parsers differ on it.
_CHARSET = re.compile(
    rb"""(?im)[;,]\s*charset\b(?:="?([\w.:-]*)"? *(?=[;,\r]|$))?|\*=([\w.:-]+)'"""
)
# ASCII, with the ways in which UTF-7, ISO 2022, HZ and Python's escapes hide other text in it.
_PROBE = bytes(range(0x20, 0x7F)) + b"+ADw-\x1b(B~~\\u003c"
_QUADRATIC = ("punycode", "idna")


def _inflate(packed: bytes, most: int) -> tuple[bytes, bool]:
    """Return up to `most` bytes, and whether that is all."""
    has_header = packed.startswith(b"\x1f\x8b") or int.from_bytes(packed[:2]) % 31 == 0
    unpacked = b""
    for _ in range(_MAX_MEMBERS):
        stream = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
        unpacked += stream.decompress(packed, most + 1 - len(unpacked))
        if not stream.eof or len(unpacked) > most or not (packed := stream.unused_data):
            break
    return unpacked[:most], stream.eof and not packed and len(unpacked) <= most


def unpack(packed: bytes, codings: list[bytes], most: int) -> tuple[bytes, bool]:
    if len(codings) > _MAX_CODINGS or not set(codings) <= {b"gzip", b"x-gzip", b"deflate"}:
        raise UnreadableError(415, "the body has an encoding other than gzip or deflate")
    is_all = True
    for _ in codings:
        try:
            packed, is_whole = _inflate(packed, most)
        except zlib.error as error:
            raise UnreadableError(400, "the body cannot be unpacked") from error
        is_all &= is_whole
    return packed, is_all


def is_binary(content: bytes) -> bool:
    controls = len(content) - len(content.translate(None, _CONTROLS))
    return controls * _BINARY_SHARE > len(content)


def wide_charset(content: bytes) -> str | None:
    """JSON and XML parsers recognise UTF-16 and UTF-32 with no declaration."""
    charset = json.detect_encoding(content)
    if charset.startswith("utf-8"):
        return None
    return charset if content.decode(charset, "replace").lstrip(" \t\r\n")[:1] in '{["<' else None


@cache
def _codecs() -> dict[str, str]:
    """By name. Python would remember for ever each unknown name that it was asked for."""
    modules = {module.name: module.name for module in pkgutil.iter_modules(encodings.__path__)}
    return modules | encodings.aliases.aliases


@cache
def _hides_ascii(codec: str) -> bool:
    try:
        return _PROBE.decode(codec, "replace") != _PROBE.decode("ascii")
    except (LookupError, ValueError):  # no text encoding, so a framework has nothing to decode by
        return False


def hiding_charsets(declarations: bytes) -> set[str]:
    """The declared charsets in which the bytes of ASCII do not simply mean ASCII."""
    names = {
        found[1] if found[2] is None else found[2] for found in _CHARSET.finditer(declarations)
    }
    if None not in names and len(names) <= _MAX_CHARSETS:
        spellings = (encodings.normalize_encoding(name.lower()) for name in names)
        codecs = {
            _codecs().get(one) or _codecs().get(one.replace(".", "_"), "ascii") for one in spellings
        }
        if codecs.isdisjoint(_QUADRATIC):
            return set(filter(_hides_ascii, codecs))
    raise UnreadableError(415, "the request declares a charset that is not read")


def transcode(content: bytes, charset: str) -> bytes:
    return content.decode(charset, "replace").encode("utf-8", "replace")
