"""Where a path leads. Servers and routers disagree about all but the plainest."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from unicodedata import normalize
from urllib.parse import unquote

# Some server or router reads each of these as a way to another path.
_TRICK = re.compile(r"/\.+[ /]|/\.+$|//|[\\;%#?\x00-\x1f\x7f\ufffd\u2024-\u2026\ufe00-\uffef]")
_ESCAPED_SLASH = re.compile("%2f", re.IGNORECASE)
_ONE_READING = re.compile(r"(?:/[\w-]++(?:\.(?!php/)[\w-]++)*+)*+/?", re.ASCII)
_OVERLONG = re.compile(r"%c([01])%([\da-f]{2})", re.ASCII)
_MAX_READINGS, _MAX_READ_TEXT = 128, 1 << 18


def plain_path(path: str) -> str | None:
    """The decoded path, or None if there is any doubt about where it leads."""
    decoded = unquote(path)
    return None if _TRICK.search(decoded) or _ESCAPED_SLASH.search(path) else decoded


def fold_case(text: str) -> str:
    return text.upper().casefold()  # by way of capitals, where a dotless i becomes an I


def decode_once(text: str) -> str:
    """Undo percent-encoding, and the `%u0041` of IIS and the `\\u0041` of JSON."""
    return unquote(re.sub(r"[%\\]u([\da-fA-F]{4})", lambda code: chr(int(code[1], 16)), text))


def _decode_overlong(path: str) -> str:
    """Lax decoders of UTF-8 accept ASCII in two bytes, such as `%c0%af` for a slash."""
    return _OVERLONG.sub(lambda pair: chr(int(pair[1]) << 6 | int(pair[2], 16) & 0x3F), path)


def _replacing(pattern: str, replacement: str = "") -> Callable[[str], str]:
    return partial(re.compile(pattern, re.DOTALL).sub, replacement)


def _resolve_dots(path: str) -> str:
    """As RFC 3986 does, for which an empty segment is one that `..` can remove."""
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/" + "/".join(kept)


# Each is done by some server, and a chain of servers may do them in any order.
_REWRITES: tuple[Callable[[str], str], ...] = (
    decode_once,
    _decode_overlong,
    partial(normalize, "NFKC"),
    _resolve_dots,
    posixpath.normpath,
    _replacing(r"//+", "/"),
    _replacing(r"\\", "/"),
    _replacing(r";[^/]*"),  # Java's parameters
    _replacing(r"[;?#\x00].*"),
    _replacing(r"[\x00-\x1f\x7f\x85\xa0]"),
    _replacing(r"(?<=[^/. ])[. ]++(?=/|$)|(?<=\.\.) ++(?=/|$)"),  # as Windows trims names
    _replacing(r"(?<=\.php)/.*"),  # PHP runs the script, whatever follows it
    _replacing(r"^/[a-z][\w+.-]*://[^/]*"),  # the origin of an absolute target
)


def readings(path: str) -> set[str] | None:
    """Every path that a server may take this one for, case-folded, with and without a last slash.

    None stands for too many to list: such a path may lead anywhere.
    """
    found = {path.lower()}
    if not _ONE_READING.fullmatch(path.lower()):
        found, waiting = set(), [path]
        while waiting:
            one = fold_case(waiting.pop())
            if (one := one if one.startswith("/") else f"/{one}") not in found:
                found.add(one)
                if len(found) > _MAX_READINGS or len(found) * len(one) > _MAX_READ_TEXT:
                    return None
                waiting += {rewrite(one) for rewrite in _REWRITES} - found
    return {one.rstrip("/") + end for one in found for end in ("", "/")}
