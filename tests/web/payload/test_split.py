import base64
import json
from urllib.parse import quote, urlencode
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bartizan.learn.web.tokenise import split_texts

XSS = "<svg onload=alert(2)>"
# Never plain, never an escape, and never itself JSON or a URL.
VALUES = st.text("<>'\"()=;# ab1é", max_size=10).map("!{}!".format)
NAMES = st.text("abc_1", min_size=1, max_size=5)


def fields(text, form, are_plain=False):
    (found,) = split_texts([text], form, as_paper=False)
    return {field.text.decode("utf-8", "replace") for field in found if field.is_plain == are_plain}


def post(body, content_type=None, headers=""):
    declared = f"Content-Type: {content_type}\r\n" if content_type else ""
    head = f"POST /a HTTP/1.1\r\nHost: shop.example\r\n{declared}{headers}\r\n"
    return head.encode() + (body if isinstance(body, bytes) else body.encode())


def multipart(*parts):
    body = b"".join(
        f"--b0\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode() + content + b"\r\n"
        for names, content in parts
    )
    return post(body + b"--b0--\r\n", "multipart/form-data; boundary=b0")


@given(st.dictionaries(NAMES, VALUES, min_size=1))
def test_a_query_splits_into_exactly_its_values(pairs):
    assert fields("/a?" + urlencode(pairs), "url") == set(pairs.values())


@given(
    st.recursive(VALUES, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner)),
    st.booleans(),
)
def test_a_json_body_splits_into_exactly_its_strings(document, ascii_only):
    def strings(node):
        children = node.values() if isinstance(node, dict) else node
        return {node} if isinstance(node, str) else set().union(*map(strings, children))

    body = json.dumps([document, -1.5e30, True, None], ensure_ascii=ascii_only)
    assert fields(post(body), "request") == strings(document)


@given(VALUES, VALUES)
def test_an_xml_body_splits_into_exactly_its_values(attribute, text):
    body = f"<?xml version='1.0'?><a><b c={quoteattr(attribute)}/><d>{escape(text)}</d></a>"
    assert fields(post(body), "request") == {attribute, text}


@given(VALUES, st.lists(st.sampled_from(["url", "json"]), max_size=4))
def test_values_are_found_inside_nested_urls_and_json(value, wrappers):
    text = value
    for wrapper in wrappers:
        url = f"https://a.example/b?c={quote(text, safe='')}&d=1"
        text = url if wrapper == "url" else json.dumps({"k": text})
    assert value in fields("/?q=" + quote(text, safe=""), "url")


@pytest.mark.parametrize(
    ("text", "form", "expected"),
    [
        ("/.env?a=b&c=1.5", "url", {"/.env"}),
        ("/?next=https://a.example:8443/b/c", "url", {"https://a.example:8443"}),
        ("/?page=http://a.example/b.txt?", "url", {"http://a.example/b.txt?"}),
        ("/?host=x.oast.pro", "url", {"x.oast.pro"}),
        ("/?user%5B%24ne%5D=1", "url", {"user[$ne]=1"}),
        ('{"user": {"\\u0024ne": null}}', "value", {'"user": {"$ne": null'}),
        ('{"a": 1, "__proto__": 2}', "value", {"__proto__"}),
    ],
)
def test_plain_text_is_a_field_where_it_may_name_a_target(text, form, expected):
    assert fields(text, form, are_plain=True) == expected


def context_of(text, form):
    (found,) = split_texts([text], form, as_paper=False)
    (context,) = {field.context for field in found if field.text == b"(x)"}
    return context


def test_the_context_is_the_outermost_name():
    file = context_of("/?file=(x)", "url")
    assert file == context_of(post('{"File": {"q": ["(x)"]}}'), "request")
    assert file == context_of("/?file=" + quote("http://a/?q=(x)"), "url")
    assert file == context_of(multipart(('name="file"', b"(x)")), "request")
    assert (
        len(
            {
                file,
                context_of("/?q=(x)", "url"),
                context_of("(x)", "url"),
                context_of("(x)", "value"),
            }
        )
        == 4
    )


PIECES = [*"{}[]\"':,&;=?/#<> \\\r\n", "a", "1", "http://h", "<?xml", "--b0", "true", "\r\n\r\n"]
SOUP = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
FRAMES = [
    ("value", "{}"),
    ("url", "{}"),
    ("url", "/?{}"),
    ("request", "{}"),
    ("request", "GET / HTTP/1.1\r\nCookie: {}"),
    ("request", "POST / HTTP/1.1\r\n\r\n{}"),
    ("request", "POST / HTTP/1.1\r\nContent-Type: text/xml\r\n\r\n{}"),
    ("request", "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{}"),
    ("request", "POST / HTTP/1.1\r\nContent-Type: multipart/mixed; boundary=b0\r\n\r\n--b0\r\n{}"),
]


@pytest.mark.parametrize(("form", "frame"), FRAMES)
@given(before=SOUP, after=SOUP)
def test_no_surroundings_make_text_vanish(form, frame, before, after):
    found = fields(frame.format(f"{before}(needle){after}"), form)
    assert any("(needle)" in field for field in found)


@pytest.mark.parametrize(
    ("text", "form", "payload"),
    [
        ("/?host=a&&whoami", "url", "a&&whoami"),
        ("/?id=1'+or+1=1#", "url", "1' or 1=1#"),
        ("/?%3Cimg%20src=x%20onerror=f()%3E", "url", "<img src=x onerror=f()>"),
        ("/?q=<a&b=1%20onclick=f()>", "url", "/?q=<a&b=1 onclick=f()>"),
        ("/?q=%3Ca%20href=&#106;avascript:f()%3E", "url", "<a href=javascript:f()>"),
        ("GET / HTTP/1.1\nCookie: id=1'; drop table t--; b=2\n", "request", "1'; drop table t--"),
        ('["<img src=x ", "onerror=f()>"]', "value", '["<img src=x ", "onerror=f()>"]'),
        ("/etc/passwd?a=1", "value", "/etc/passwd"),
    ],
)
def test_splitting_keeps_a_payload_whole(text, form, payload):
    assert payload in fields(text, form)


@pytest.mark.parametrize(
    ("request_text", "field"),
    [
        (f"GET /shop/{quote(XSS)} HTTP/1.1\r\n\r\n", "path"),
        (f"GET /a?b=1&user[name]={XSS} HTTP/1.1\r\n\r\n", "query.user[name]"),
        (f"GET http://h.example/?{quote(XSS)}=1 HTTP/1.0\n\n", "query"),
        (f"GET / HTTP/1.1\r\nreferer: https://h.example/?q={quote(XSS)}", "header.referer.query.q"),
        (f"GET / HTTP/1.1\r\nX-Note: {XSS}\r\n\r\n", "header.X-Note"),
        (f"GET / HTTP/1.1\r\nCookie: a=1; theme={quote(XSS)}\r\n\r\n", "cookie.theme"),
        (post(urlencode({"a": 1, "b": XSS}), "application/x-www-form-urlencoded"), "body.b"),
        (post(json.dumps({"a": {"b": [1, XSS]}}), "text/plain"), "body.a.b"),
        (post(json.dumps({"a": {XSS: 1}})), "body.a"),
        (post(f'{{"a":"{XSS}","pad":"xxx'), "body.a"),
        (post(urlencode({"data": json.dumps({"note": XSS})})), "body.data.note"),
        (post(f"<item name={quoteattr(XSS)}/>", "text/xml"), "body.item.name"),
        (post(f"<a><![CDATA[{XSS}]]></a>", "application/soap+xml"), "body.a"),
        (post(XSS, "text/xml"), "body"),
        (post('<script src="//a.example/x.js"></script>', "text/xml"), "body"),
        (post('<?xml version="1.0"?><img src="x" onerror="location=name"/>'), "body"),
        (post("<svg id=é onload=alert(2)>" + "\1" * 500), "body"),
        (post("<svg id=é onload=alert(2)>" + "\1\2" * 500), "body"),
        (multipart(('name="a"', b"1"), ('name="note"', XSS.encode())), "body.note"),
        (multipart((f'name="f"; filename="{XSS}"', b"1")), "body.f.Content-Disposition"),
        (multipart(('name="f"; filename="a.svg"', b"\1\2\3" * 99 + XSS.encode())), "body.f"),
        (post(json.dumps({"a": XSS}).encode("utf-16")), "body.a"),
        (post(json.dumps({"a": XSS}).encode("utf-16-le"), "application/json"), "body.a"),
        (
            post(
                f"5\r\nq={XSS[:3]}\r\n12\r\n{XSS[3:]}\r\n0\r\n\r\n",
                headers="Transfer-Encoding: chunked\r\n",
            ),
            "body.q",
        ),
    ],
)
def test_an_attack_is_located(detector, request_text, field):
    verdict = detector.check_request(request_text)
    assert (verdict.attack, verdict.complete) == ("xss", True)
    assert [finding.field for finding in verdict.findings] == [field]


def test_plain_text_needs_no_model():
    assert fields("https://shop.example:8443/a/b.html?id=12&tags=x,y&名=値", "url") == set()


def test_plain_text_that_opens_with_dots_is_scored():
    assert fields("/?a=..2f..2fb&c=1..2", "url") == {"..2f..2fb"}


@pytest.mark.parametrize(
    "header",
    ["Content-Encoding: gzip", "Transfer-Encoding: gzip, chunked", "Transfer-Encoding: chunked"],
)
def test_a_body_that_cannot_be_read_is_not_reported_clean(detector, header):
    request = post("2;x\r\nab\r\n0\r\n\r\n", headers=header + "\r\n")
    assert not detector.check_request(request).complete


CONTROLS = st.text("\0\1\2\x1b\x7f", min_size=1, max_size=200)


@given(CONTROLS, st.sampled_from(["/?q={}", "/a/{}"]))
def test_control_bytes_neither_pad_nor_cut_a_payload(detector, padding, frame):
    union = "1/**/UNION/**/SELECT/**/password/**/FROM/**/users--".replace("**", f"*{padding}*")
    spaced = "1' union select 1,version()--".replace(" ", padding)
    for payload in (f"admin'--{padding}", union, spaced):
        verdict = detector.check_url(frame.format(quote(payload)))
        assert (verdict.attack, verdict.complete) == ("sqli", True)


def test_white_space_inside_a_scheme_hides_nothing(detector):
    assert (
        detector.check_value('<a href="jav&NewLine;ascr&Tab;ipt&colon;f()">x</a>').attack == "xss"
    )


def test_basic_credentials_are_decoded_and_stay_secret(detector):
    encoded = base64.b64encode(b"' OR 1=1--:Hunter9").decode()
    (finding,) = detector.check_request(f"GET / HTTP/1.1\nAuthorization: Basic {encoded}").findings
    assert (finding.field, finding.attack, finding.evidence) == (
        "header.Authorization",
        "sqli",
        None,
    )


@pytest.mark.parametrize("charset", ["utf-8", "utf-16", "utf-16-be", "utf-32"])
def test_an_extended_file_name_is_decoded(detector, charset):
    name = quote("' OR 1=1--".encode(charset), safe="")
    request = multipart((f"name=\"f\"; filename*={charset}''{name}", b"a"))
    assert detector.check_request(request).attack == "sqli"


@pytest.mark.parametrize(
    "names", ['name="q; filename=a"', 'name="q"; filename=""', "name=q; filename*=utf-8''a"]
)
def test_a_field_cannot_pass_for_a_file(detector, names):
    assert detector.check_request(multipart((names, b"' OR 1=1--"))).attack == "sqli"


def test_only_a_multipart_type_has_a_boundary(detector):
    request = multipart(('name="f"; filename="a"', b"' OR 1=1--"))
    assert detector.check_request(request).attack is None
    assert detector.check_request(request.replace(b"multipart/form-data", b"text/plain")).attack


@given(st.text("abc ,.'", min_size=1, max_size=200))
def test_text_in_comments_does_not_cut_a_payload(detector, filler):
    payload = "1/**/UNION/**/SELECT/**/password/**/FROM/**/users--".replace("**", f"*{filler}*")
    assert detector.check_value(payload).attack == "sqli"
