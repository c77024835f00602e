"""Text as a framework would decode it, by the charset that a request declares or implies."""

import encodings
import json
import pkgutil
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from functools import cache
from urllib.parse import unquote_to_bytes

from bartizan.web.guard.request import UninspectableError

_MAX_CHARSETS = 4
# Any other spelling of a charset parameter is refused, since parsers differ on it.
_CHARSET = re.compile(
    rb"""(?im)[;,]\s*charset\b(?:=["']?([\w.:-]*)["']? *(?=[;,\r]|$))?"""
    rb"""|(?:\*\s*=\s*"?|=\?)([\w.:-]+)['?]"""
)
# filename*=charset'language'name, or one piece of a name that is cut into filename*0, filename*1...
_EXTENDED_PARAMETER = re.compile(
    rb"""(?i);\s*([\w-]+)\*(\d{0,9})\*?\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;\r\n]*))"""
)
_ENCODED_WORDS = re.compile(rb"(?i)(?:=\?[\w.:-]+\?[bq]\?[!->@-~]*\?=\s*)+")
# ASCII, with the ways in which UTF-7, ISO 2022, HZ and Python's escapes hide other text in it.
_PROBE = bytes(range(0x20, 0x7F)) + b"+ADw-\x1b(B~~\\u003c"
_SLOW_CODECS = ("punycode", "idna")  # they take quadratic time


def wide_charset(content: bytes) -> str | None:
    """Detect UTF-16 or UTF-32, which JSON and XML parsers accept with no declaration."""
    charset = json.detect_encoding(content)
    if charset.startswith("utf-8"):
        return None
    return charset if content.decode(charset, "replace").lstrip(" \t\r\n")[:1] in '{["<' else None


@cache
def _codecs() -> dict[str, str]:
    """Python's codecs by name. `codecs.lookup` would cache every unknown name that is sent."""
    modules = {module.name: module.name for module in pkgutil.iter_modules(encodings.__path__)}
    return modules | encodings.aliases.aliases


@cache
def _changes_ascii(codec: str) -> bool:
    try:
        return _PROBE.decode(codec, "replace") != _PROBE.decode("ascii")
    except (LookupError, ValueError):  # no text encoding, so a framework has nothing to decode by
        return False


def non_ascii_charsets(declarations: bytes) -> set[str]:
    """The declared charsets, such as UTF-7, in which ASCII bytes can spell other text."""
    names = {found[2] or found[1] for found in _CHARSET.finditer(declarations)}
    if None not in names and len(names) <= _MAX_CHARSETS:
        known, spellings = _codecs(), (encodings.normalize_encoding(name.lower()) for name in names)
        codecs = {known.get(one) or known.get(one.replace(".", "_"), "ascii") for one in spellings}
        if codecs.isdisjoint(_SLOW_CODECS):
            return set(filter(_changes_ascii, codecs))
    raise UninspectableError(415, "the request declares a charset that is not supported")


def transcode(content: bytes, charset: str) -> bytes:
    return content.decode(charset, "replace").encode("utf-8", "replace")


def encoded_parameters(headers: bytes) -> Iterator[bytes]:
    """The names in a part's headers that RFC 2231 or RFC 2047 encodes, still in their charsets."""
    pieces: dict[bytes, list[tuple[int, bytes]]] = {}
    for name, number, quoted, bare in _EXTENDED_PARAMETER.findall(headers):
        pieces.setdefault(name.lower(), []).append((int(number or 0), quoted or bare))
    for in_order in pieces.values():
        for arranged in (in_order, sorted(in_order)):  # parsers differ on that
            yield unquote_to_bytes(b"".join(text for _, text in arranged).split(b"'", 2)[-1])
    for words in _ENCODED_WORDS.findall(headers):
        with suppress(HeaderParseError):
            yield b"".join(text for text, charset in decode_header(words.decode()) if charset)
