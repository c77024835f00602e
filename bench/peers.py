"""Peer detectors for the benchmark: libinjection and ModSecurity 3 with the OWASP CRS.

    pip install libinjection-python==1.1.6
    apt-get install libmodsecurity3 modsecurity-crs libnginx-mod-http-modsecurity

(The last package only supplies ``unicode.mapping``.) Both peers run in-process and
open no socket. ``form`` says what ``text`` is: a parameter ``"value"``, a ``"url"``
(``path?query`` or absolute) or a raw HTTP/1.1 ``"request"``.
"""

from __future__ import annotations

import ctypes
import json
import re
import warnings
from collections.abc import Iterator
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from email import message_from_bytes
from html import unescape
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote, unquote_plus

Form = Literal["value", "url", "request"]

_BROWSER_HEADERS = [
    ("Host", "www.example.com"),
    ("User-Agent", "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"),
    ("Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"),
    ("Accept-Language", "en-US,en;q=0.5"),
    ("Accept-Encoding", "gzip, deflate, br"),
    ("Connection", "keep-alive"),
]
_ORIGIN = re.compile(r"^[a-z][a-z0-9+.-]*://[^/?#]*", re.IGNORECASE)
_REQUEST_LINE = re.compile(r"(\S*) ?(.*?)(?: HTTP/(\d(?:\.\d)?))?", re.DOTALL)


class _Request(NamedTuple):
    method: str
    target: str
    version: str = "1.1"
    headers: list[tuple[str, str]] = _BROWSER_HEADERS
    body: str = ""


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _target(url: str) -> str:
    """Path and query as a browser sends them; '#' is escaped so no text is hidden."""
    target = quote(_utf8(_ORIGIN.sub("", url)), safe="!$%&'()*+,/:;=?@[\\]^`{|}")
    return target if target.startswith("/") else "/" + target


def parse_request(text: str, form: Form) -> _Request:
    if form == "value":
        return _Request("GET", "/search?q=" + quote(_utf8(text), safe=""))
    if form == "url":
        return _Request("GET", _target(text))
    if form != "request":
        raise ValueError(f"form must be 'value', 'url' or 'request', not {form!r}")
    head, *body = re.split(r"\r?\n\r?\n", text.lstrip("\r\n"), maxsplit=1)
    first, *lines = re.split(r"\r?\n", head)
    match = _REQUEST_LINE.fullmatch(first)
    assert match  # every part of the pattern is optional
    method, url, version = match.groups()
    headers = [(k.strip(), v.strip()) for k, colon, v in (x.partition(":") for x in lines) if colon]
    return _Request(method, _target(url), version or "1.1", headers, "".join(body))


# --- libinjection -------------------------------------------------------------------


def _pairs(text: str, separator: str) -> Iterator[str]:
    for pair in text.split(separator):
        yield from map(unquote_plus, pair.strip().split("=", 1))


def _json_strings(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, (list, dict)):
        for child in [*node, *node.values()] if isinstance(node, dict) else node:
            yield from _json_strings(child)


def _body_fields(body: str, content_type: str) -> list[str]:
    kind = content_type.partition(";")[0].lower()
    if kind.startswith("multipart/"):
        message = message_from_bytes(_utf8(f"Content-Type: {content_type}\r\n\r\n{body}"))
        parts = (p.get_payload(decode=True) for p in message.walk() if not p.get_filename())
        return [p.decode("utf-8", "replace") for p in parts if isinstance(p, bytes)]
    if "xml" in kind:  # text nodes and attribute values; the markup itself would read as XSS
        found = re.findall(r'<!\[CDATA\[(.*?)\]\]>|>([^<]+)|="([^"]*)"', body, re.DOTALL)
        return [unescape("".join(groups)) for groups in found]
    if "json" in kind or body.lstrip().startswith(("{", "[")):
        try:
            return list(_json_strings(json.loads(body)))
        except (ValueError, RecursionError):
            return [body]
    return list(_pairs(body, "&")) if kind == "" or "urlencoded" in kind else [body]


def _fields(request: _Request) -> Iterator[str]:
    path, _, query = request.target.partition("?")
    yield unquote(path)
    yield from _pairs(query, "&")
    content_type = ""
    for name, value in request.headers:
        if name.lower() == "cookie":
            yield from _pairs(value, ";")
        elif name.lower() == "content-type":
            content_type = value
    if request.body:
        yield from _body_fields(request.body, content_type)


def libinjection_flags(text: str, form: Form) -> set[str]:
    """Return a subset of {'xss', 'sqli'}, the only classes libinjection knows.

    It sees the decoded path and each parameter, cookie and body field (names too).
    A field that still holds escapes is also tried decoded once more, as the CRS does.
    """
    import libinjection  # type: ignore[import-not-found]

    fields = {text} if form == "value" else set(_fields(parse_request(text, form)))
    fields |= {unquote_plus(field) for field in fields if "%" in field}
    flags = set()
    for field in filter(None, fields):
        field = _utf8(field).decode()  # the binding raises on lone surrogates
        if libinjection.is_sql_injection(field)["is_sqli"]:
            flags.add("sqli")
        if libinjection.is_xss(field)["is_xss"]:
            flags.add("xss")
    return flags


# --- ModSecurity --------------------------------------------------------------------

# The request side of modsecurity.conf-recommended, without audit log or status report.
# Its deny rules for unparsable bodies are left out: they add no anomaly score.
_CONFIG = r"""
SecRuleEngine DetectionOnly
SecRequestBodyAccess On
SecRule REQUEST_HEADERS:Content-Type "^(?:application(?:/soap\+|/)|text/)xml" \
    "id:200000,phase:1,t:none,t:lowercase,pass,nolog,ctl:requestBodyProcessor=XML"
SecRule REQUEST_HEADERS:Content-Type "^application/(?:[a-z0-9.-]+[+])?json" \
    "id:200001,phase:1,t:none,t:lowercase,pass,nolog,ctl:requestBodyProcessor=JSON"
SecRequestBodyLimit 13107200
SecRequestBodyNoFilesLimit 131072
SecRequestBodyJsonDepthLimit 512
SecArgumentsLimit 1000
SecPcreMatchLimit 1000
SecPcreMatchLimitRecursion 1000
SecXmlExternalEntity Off
SecAuditEngine Off
SecStatusEngine Off
"""
_UNICODE_MAPS = (Path("/etc/nginx/unicode.mapping"), Path("/etc/modsecurity/unicode.mapping"))
# All of its attack rules, by rule id // 1000. The others enforce the protocol or name scanners.
_CLASSES = {921: "crlf", 930: "traversal", 932: "cmdi", 941: "xss", 942: "sqli", 943: "attack"}
_CLASSES |= dict.fromkeys((931, 933, 934, 944), "code")
_BLOCKING_RULE = 949110
_RULE_ID = re.compile(rb'\[line "\d+"\] \[id "(\d+)"\]')
_LogCallback = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
_SIGNATURES = {  # name: (result, *arguments)
    "msc_init": (c_void_p,),
    "msc_set_log_cb": (None, c_void_p, _LogCallback),
    "msc_create_rules_set": (c_void_p,),
    "msc_rules_add": (c_int, c_void_p, c_char_p, POINTER(c_char_p)),
    "msc_new_transaction": (c_void_p, c_void_p, c_void_p, c_void_p),
    "msc_process_connection": (c_int, c_void_p, c_char_p, c_int, c_char_p, c_int),
    "msc_process_uri": (c_int, c_void_p, c_char_p, c_char_p, c_char_p),
    "msc_add_request_header": (c_int, c_void_p, c_char_p, c_char_p),
    "msc_process_request_headers": (c_int, c_void_p),
    "msc_append_request_body": (c_int, c_void_p, c_char_p, c_size_t),
    "msc_process_request_body": (c_int, c_void_p),
    "msc_transaction_cleanup": (None, c_void_p),
}


def _config(paranoia: int, rules: str | Path | None) -> str:
    if rules is None:
        setup = Path("/etc/modsecurity/crs/crs-setup.conf")
        folder = Path("/usr/share/modsecurity-crs/rules")
    else:
        folder = Path(rules).resolve()
        folder = folder / "rules" if (folder / "rules").is_dir() else folder
        setup = min(folder.parent.glob("crs-setup.conf*"), default=folder.parent / "crs-setup.conf")
    files = sorted(folder.glob("REQUEST-*.conf"))
    if not files or not setup.is_file():
        raise FileNotFoundError(f"no Core Rule Set at {folder} with {setup}")
    lines = [_CONFIG]
    if mapping := next((path for path in _UNICODE_MAPS if path.is_file()), None):
        lines.append(f"SecUnicodeMapFile {mapping} 20127")
    else:
        warnings.warn("no unicode.mapping: results on non-ASCII text may differ", stacklevel=3)
    lines.append(f'Include "{setup}"')
    lines.append(  # the variable is named differently in CRS 3 and CRS 4
        f'SecAction "id:100,phase:1,pass,nolog,setvar:tx.paranoia_level={paranoia},'
        f'setvar:tx.blocking_paranoia_level={paranoia}"'
    )
    lines += [f'Include "{file}"' for file in files]
    lines.append("SecRuleRemoveById 910140")  # DNS blocklist look-up, off by default anyway
    return "\n".join(lines) + "\n"


class ModSecurity:
    """ModSecurity 3 with the Core Rule Set. Slow to build, so reuse it; not thread-safe.

    ``rules`` is a CRS 3 or 4 checkout (or its ``rules`` folder); the default is Debian's.
    There is no time limit: a rare input keeps a rule's regex busy for many seconds.
    """

    def __init__(self, paranoia: int = 1, rules: str | Path | None = None) -> None:
        if paranoia not in (1, 2, 3, 4):
            raise ValueError(f"paranoia must be 1 to 4, not {paranoia!r}")
        self._lib = lib = ctypes.CDLL("libmodsecurity.so.3")
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(lib, name)
            function.restype, function.argtypes = result, arguments
        self._log: list[bytes] = []
        self._callback = _LogCallback(lambda _, line: self._log.append(line))  # must stay alive
        self._engine = lib.msc_init()
        lib.msc_set_log_cb(self._engine, self._callback)
        self._rules = lib.msc_create_rules_set()
        error = c_char_p()
        if lib.msc_rules_add(self._rules, _config(paranoia, rules).encode(), error) < 0:
            raise RuntimeError((error.value or b"cannot load rules").decode(errors="replace"))

    def rule_ids(self, text: str, form: Form) -> set[int]:
        """Return the ids of all the rules that matched and logged."""
        lib, request = self._lib, parse_request(text, form)
        self._log.clear()
        tx = lib.msc_new_transaction(self._engine, self._rules, None)
        try:
            lib.msc_process_connection(tx, b"127.0.0.1", 50000, b"127.0.0.1", 80)  # labels only
            lib.msc_process_uri(tx, *map(_utf8, (request.target, request.method, request.version)))
            for name, value in request.headers:  # C strings: a NUL would cut the value short
                lib.msc_add_request_header(tx, _utf8(name), _utf8(value.replace("\0", "%00")))
            lib.msc_process_request_headers(tx)
            if body := _utf8(request.body):
                lib.msc_append_request_body(tx, body, len(body))
            lib.msc_process_request_body(tx)  # runs phase 2, so needed without a body too
        finally:
            lib.msc_transaction_cleanup(tx)
        return {int(match[1]) for match in map(_RULE_ID.search, self._log) if match}

    def flags(self, text: str, form: Form) -> set[str]:
        """Return the matched classes, plus 'blocked' if the anomaly score reaches 5.

        Other rules (protocol enforcement, scanners...) count towards 'blocked' only.
        """
        ids = self.rule_ids(text, form)
        flags = {_CLASSES[i // 1000] for i in ids if i // 1000 in _CLASSES}
        return flags | {"blocked"} if _BLOCKING_RULE in ids else flags
