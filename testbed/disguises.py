"""Requests in which a framework finds a parameter `q` that a careless guard would miss."""

import base64
import gzip
import json
import random
import zlib
from urllib.parse import quote

import brotli

from bartizan.web.guard.compression import zstd

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}
MULTIPART = {"Content-Type": "multipart/form-data; boundary=cut"}
NOISE = random.Random(0).randbytes(3 << 20)
WORDS = b"just some words. " * 100_000


def multipart(*parts):
    """A multipart body. Each part is the rest of its headers after `name=`, and its content."""
    pieces = (
        b"--cut\r\nContent-Disposition: form-data; name=%b\r\n\r\n%b\r\n" % part for part in parts
    )
    return b"".join(pieces) + b"--cut--\r\n"


def _with_charset(headers, charset):
    return {"Content-Type": f"{headers['Content-Type']}; charset={charset}"}


def disguises(text):
    """Requests that hide `text`, each as its target, body and headers, by name."""
    raw, form, document = text.encode(), f"q={quote(text)}".encode(), json.dumps({"q": text})
    escaped = "".join(f"\\u{ord(letter):04x}" for letter in text)
    wrapped = b'"q"\r\nContent-Transfer-Encoding: base64', base64.b64encode("é".encode() + raw)
    utf7 = b"+%b-" % base64.b64encode(text.encode("utf-16-be")).rstrip(b"=")
    bodies = {
        "repeated names": (b"q=a&" + form + b"&q=b", FORM),
        "repeated keys": (b'{"q":"a","q":"%b"}' % escaped.encode(), JSON),
        "NaN before it": (b'{"a":NaN,"q":"%b"}' % escaped.encode(), JSON),
        "a byte-order mark": (document.encode("utf-8-sig"), JSON),
        "UTF-16, undeclared": (document.encode("utf-16-le"), JSON),
        "UTF-32, undeclared": (document.encode("utf-32"), JSON),
        "malformed JSON": (document.encode()[:-2], JSON),
        "no content type": (form, {}),
        "JSON called an image": (document.encode(), {"Content-Type": "image/png"}),
        "a form that looks like JSON": (b'{"a":"&%71=' + quote(text).encode() + b'&"}', FORM),
        "a form with a boundary": (form, {"Content-Type": FORM["Content-Type"] + "; boundary=q"}),
        "a form after noise": (b"a=" + NOISE[:3000].replace(b"&", b"") + b"&" + form, FORM),
        "EBCDIC": (document.encode("cp037"), _with_charset(JSON, "cp037")),
        "gzip": (gzip.compress(document.encode()), JSON | {"Content-Encoding": "gzip"}),
        "gzip, in its second member": (
            gzip.compress(b"a=b&") + gzip.compress(form),
            FORM | {"Content-Encoding": "gzip"},
        ),
        "bare deflate": (zlib.compress(form, wbits=-15), FORM | {"Content-Encoding": "deflate"}),
        "after a large file": (
            multipart((b'"f"; filename="a.bin"', NOISE), (b'"q"', raw)),
            MULTIPART,
        ),
        "at the end of a large page": (
            multipart((b'"f"; filename="a.html"', b"<!--" + NOISE[:2200] + b"-->" + WORDS + raw)),
            MULTIPART,
        ),
        "at the end of a large text that opens with noise": (
            b"\1\2\xff" * 20_000 + WORDS + raw,
            {"Content-Type": "text/plain"},
        ),
        "zstd": (zstd.compress(document.encode()), JSON | {"Content-Encoding": "zstd"}),
        "Brotli": (brotli.compress(form), FORM | {"Content-Encoding": "br"}),
        "in the comment of a gzip header": (
            b"\x1f\x8b\x08\x10" + bytes(6) + b"&%b&\0" % form + gzip.compress(b"a=b")[10:],
            FORM | {"Content-Encoding": "gzip"},
        ),
        "a quoted charset": (document.encode("cp037"), _with_charset(JSON, "'cp037'")),
        "a part in UTF-7": (multipart((b'"q"', utf7)), _with_charset(MULTIPART, "utf-7")),
        "a part before the first": (multipart(wrapped, (b'"a"', b"b"))[7:], MULTIPART),
        "a part in base64": (multipart(wrapped), MULTIPART),
        "a part in EBCDIC": (
            multipart((b'"q"', text.encode("cp037"))),
            _with_charset(MULTIPART, "cp037"),
        ),
        "a part in UTF-16": (
            multipart((b'"q"', text.encode("utf-16"))),
            _with_charset(MULTIPART, "utf-16"),
        ),
    }
    in_query = f"/q?q={quote(utf7, safe='')}", None, {"Content-Type": "text/plain; charset=utf-7"}
    return {name: ("/q", *request) for name, request in bodies.items()} | {
        "a query in UTF-7": in_query
    }
