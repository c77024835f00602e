"""Put a text somewhere in a request, in one of the spellings that frameworks undo."""

import base64
import binascii
import json
from urllib.parse import quote, quote_plus

from testbed.disguises import FORM, JSON, multipart

_PADDINGS = ("", "\1\2", "\0", "\0\1", "\x7f\x1b", "\x1f", " ", "\t")
_CHARSETS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-7", "cp037", "latin-1")
_BOUNDARIES = ("cut", '"cut"', "----=_Part_3_77.1700", '"=_a b"', "*****")


def pad(random, text):
    """Around the text, and inside its SQL comments."""
    unit = random.choice(_PADDINGS)
    text = text.replace("/**/", f"/*{unit}*/")
    return unit * random.choice((0, 0, 3, 200)) + text + unit * random.choice((1, 60, 200))


def _percent(random, text):
    every_byte = "".join(f"%{byte:02x}" for byte in text.encode())
    return random.choice((quote(text, safe=""), quote_plus(text), every_byte))


def _in_path(random, text):
    return f"/values/a{random.choice('/;')}{quote(text, safe='')}", None, {}


def _in_query(random, text):
    pair = random.choice(("q={}", "a=1&q={}&b=2", "q[]={}", "q=a&q={}", "{}=1"))
    return "/values/a?" + pair.format(_percent(random, text)), None, {}


def _in_cookie(random, text):
    octal = "".join(f"\\{byte:03o}" for byte in text.encode())
    escaped = "".join("\\" * char.isalpha() + char for char in text.replace('"', r"\""))
    value = escaped if text.isprintable() and random.random() < 0.7 else octal
    return "/values/a", None, {"Cookie": f'a=1; q="{value}"; b=2'}


def _in_header(random, text):
    name = random.choice(("X-Note", "User-Agent", "Referer", "Authorization"))
    return "/values/a", None, {name: text.replace("\0", "")}


def _in_credentials(random, text):
    if text.isprintable():
        user = "".join(f"\\{char}" for char in text)
        return "/values/a", None, {"Authorization": f'Digest realm="a", username="{user}"'}
    encoded = base64.b64encode(random.choice(("{}:x", "ann:{}")).format(text).encode()).decode()
    at = random.randrange(len(encoded))
    encoded = encoded[:at] + random.choice(("", "", "!", "-", "_ ", ".")) + encoded[at:]
    scheme = random.choice(("Basic ", "basic ", "BASIC  "))
    return "/values/a", None, {"Authorization": scheme + encoded}


def _in_form(random, text):
    return "/values/a", f"a=1&q={_percent(random, text)}".encode(), FORM


def _in_json(random, text):
    document = random.choice(({"q": text}, [[text]], {text: 1}, text, {"\x7f" * 9: 1, "q": text}))
    charset = random.choice(("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32-le"))
    kind = random.choice((*JSON.values(), "image/png", "application/json; boundary=q"))
    body = json.dumps(document, ensure_ascii=random.random() < 0.5).encode(charset)
    return "/values/a", body, {"Content-Type": kind}


def _in_text(random, text):
    lead = random.choice((b"", b"\xff\1\2" * 60, b"\x89PNG\xff ", b"\xff\xfe"))
    return "/values/a", lead + text.encode(), {"Content-Type": "text/plain"}


def _as_multipart(random, part, charset="utf-8"):
    boundary = random.choice(_BOUNDARIES)
    body = multipart((b'"a"', b"1"), part).replace(b"--cut", b"--" + boundary.strip('"').encode())
    declared = f"; charset={charset}" * (charset != "utf-8")
    return (
        "/values/a",
        body,
        {"Content-Type": f"multipart/form-data; boundary={boundary}{declared}"},
    )


def _in_field(random, text):
    charset = random.choice(_CHARSETS)
    data = text.encode(charset)
    parts = (
        (b'"q"', data),
        (b'"q"\r\nContent-Type: image/png', data),
        (b'"q"; filename=""', data),
        (b'"q; filename=a.txt"', data),
        (b"\"q\"; filename*=utf-8''a.txt", data),
        (b'"q"; filename="a.txt"; filename=""', data),
        (b'"q"; filename="a.txt"; filename*=utf-8\'\'', data),
        (b'"q"; filename="a.txt"; filename*=utf-16\'\'%FF%FE', data),
        (b'"q"\r\nContent-Transfer-Encoding: base64', base64.b64encode(data)),
        (b'"q"\r\nContent-Transfer-Encoding: quoted-printable', binascii.b2a_qp(data)),
    )
    return _as_multipart(random, random.choice(parts), charset)


def _in_file_name(random, text):
    charset = random.choice(_CHARSETS)
    escaped = "".join(f"%{byte:02X}" for byte in text.encode(charset))
    plain, cut = quote(text, safe=""), 3 * random.randrange(1, len(text))
    names = (
        f"filename*={charset}''{escaped}",
        f"filename=a.txt; filename*={charset}'en'{escaped}",
        f"filename*0*={charset}''{escaped[:cut]}; filename*1*={escaped[cut:]}",
        f"filename*=UTF-8''{plain}",
        'filename="{}"'.format(text.replace('"', r"\"")),
    )
    return _as_multipart(random, (b'"f"; ' + random.choice(names).encode(), b"data"))


PLACEMENTS = (
    *(_in_path, _in_query, _in_cookie, _in_header, _in_credentials),
    *(_in_form, _in_json, _in_text, _in_field, _in_file_name),
)
