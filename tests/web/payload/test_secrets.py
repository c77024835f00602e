import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bartizan import Detector, InputError
from bartizan.native.texts import Texts
from bartizan.web.payload.secrets import Secrets

XSS = "<svg onload=alert(2)>"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.Hunter9-x_Z"


def evidence_under(detector, name):
    return detector.check_url(f"/?{name}={quote(XSS)}").findings[0].evidence


@pytest.mark.parametrize(
    "name",
    [
        *("password", "user[Password2]", "apiKey", "API_KEY", "csrftoken", "PHPSESSID", "pass%77d"),
        *("cardnumber", "accesskeyid", "keyid", "pwdhash", "authcode", "pinno", "cardholder"),
    ],
)
def test_secret_names(detector, name):
    assert evidence_under(detector, name) is None


@pytest.mark.parametrize("name", ["q", "keyword", "author", "passenger", "sidebar", "design"])
def test_ordinary_names(detector, name):
    assert evidence_under(detector, name) == XSS


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("/a?q=1&token=abc&page=2", "/a?q=1&token=[redacted]&page=2"),
        ("/a?password=ab&c d&page=2", "/a?password=[redacted]&page=2"),
        ("/a;jsessionid=abc?q=1", "/a;jsessionid=[redacted]"),
        ("/a#access_token=abc", "/a#access_token=[redacted]"),
        ("/a?next=%2Fb%3Fkey%3Dabc&c=1", "/a?next=[redacted]&c=1"),
        ("https://ann:abc@shop.example/", "https://[redacted]"),
        (r"/a?d={\x22password\x22:\x22abc\x22}&q=1", "/a?d=[redacted]&q=1"),
        ("/a?d=%26quot%3Bkey%26quot%3B+%3A+abc", "/a?d=[redacted]"),
        (
            "/a?c%24Password%24t=abc&password+again=abc",
            "/a?c%24Password%24t=[redacted]&password+again=[redacted]",
        ),
        ('"cookie":"a=1&uid=abc"', '"cookie":[redacted]'),
        ('200 5 "Bearer abc123"', '200 5 "Bearer [redacted]'),
        ("/keyboards/key?q=a@b.example", "/keyboards/key?q=a@b.example"),
        (f"/a?t={JWT}&b=1", "/a?t=[redacted]&b=1"),
        (f"/a?next=%2Fb%3Ft%3D{JWT}", "/a?next=%2Fb%3Ft%3D[redacted]"),
        ("/a?n=4111111111111111&m=5500+0000+0000+0004", "/a?n=[redacted]&m=[redacted]"),
        ("/a?n=%223782-822463-10005%22", "/a?n=%22[redacted]%22"),
        ("/a?n=2027+4111+1111+1111+1111", "/a?n=2027+[redacted]"),
        ("/reset/Zk3p%2BOnRt7wQx%2FMb2LcV%3D/a", "/reset/[redacted]/a"),
        ("/reset/ABCDEF123456?a=1", "/reset/[redacted]?a=1"),
        (
            "https://a.example/users/reset/MQ/ABCDEF123456/",
            "https://a.example/users/reset/MQ/[redacted]/",
        ),
        ("/s/Zk3pOnRt7wQxMb2LcVd9Eg/view", "/s/[redacted]/view"),
        ("/d/9b2f6c1e-47a0-4d3b-8e55-0c7f1a2d9e64.pdf", "/d/[redacted].pdf"),
        ("/a?next=%2Fs%2F9b2f6c1e47a04d3b8e550c7f1a2d9e64", "/a?next=%2Fs%2F[redacted]"),
    ],
)
def test_masking(text, masked):
    assert Secrets().mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "/blog/2025-03-02-ten-tips-for-python-3-12?at=1740909600000&n=4111111111111112",
        "/api/v2/getUserAccountByIdAndName/12345678",
        "/wp-content/uploads/IMG_20240101_1920x1080.jpg",
        "/reset/complete",
        "https://a1b2c3d4e5f6a7b8.example/",
        "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/133.0.6943.141 Safari/537.36",
    ],
)
def test_ordinary_paths_are_shown(text):
    assert Secrets().mask(text) == text


@pytest.mark.parametrize("secret", [JWT, "4111 1111 1111 1111", "/s/Zk3pOnRt7wQxMb2LHunter9"])
def test_evidence_shows_the_attack_beside_a_masked_shape(detector, secret):
    (finding,) = detector.check_value(f"a {secret} {XSS} {secret}").findings
    assert finding.evidence.count("[redacted]") == 2
    assert "onload" in finding.evidence[slice(*finding.highlight)]
    assert secret[-7:] not in finding.evidence


@given(st.lists(st.sampled_from(["url", "json"]), max_size=3), st.text("&=;\"' a", max_size=4))
def test_a_nested_secret_never_shows(detector, wrappers, noise):
    text = json.dumps({"q": XSS, "token": noise + "Hunter9"})
    for wrapper in wrappers:
        text = "/b?c=" + quote(text, safe="") if wrapper == "url" else json.dumps({"k": text})
    url = "/a?v=" + quote(text, safe="")
    verdict = detector.check_url(url)
    assert verdict.attack == "xss"
    assert "Hunter9" not in repr(verdict) + Secrets().mask(url)


@pytest.mark.parametrize(
    ("rest", "field"),
    [
        (f"\r\nuser=ann&password={XSS}Hunter9", "body.password"),
        (f'\r\n{{"password": {{"Hunter9": "{XSS}Hunter9"}}}}', "body.password"),
        (f"Cookie: theme={XSS}Hunter9\r\n", "cookie.theme"),
        (f"Cookie: a=1; b={XSS}Hunter9; c=2\r\n", "cookie.b"),
        (f'\r\n{{"p\\u0061ssword": "{XSS}Hunter9"}}', "body"),
        (f"Cookie: a=1;\r\n b={XSS}Hunter9\r\n", "cookie.b"),
        (f"Authorization: Hunter9{XSS}\r\n", "header.Authorization"),
        (
            f"Referer: https://a.example/?api_key={quote(XSS)}Hunter9\r\n",
            "header.Referer.query.api_key",
        ),
    ],
)
def test_a_secret_finding_has_a_length_and_no_text(detector, rest, field):
    verdict = detector.check_request("POST / HTTP/1.1\r\n" + rest)
    (finding,) = verdict.findings
    assert (finding.field, finding.attack, finding.length) == (field, "xss", len(XSS) + 7)
    assert finding.evidence is None
    assert "Hunter9" not in repr(verdict)


def test_evidence_stops_at_a_secret(detector):
    (finding,) = detector.check_value(f"{XSS} password=Hunter9").findings
    assert finding.evidence == f"{XSS} password=[redacted]"


def test_a_urls_password_is_not_evidence(detector):
    verdict = detector.check_url("https://ann:P@ss!Hunter9@a.example/../../../etc/passwd")
    assert verdict.attack == "traversal"
    assert "Hunter9" not in repr(verdict)


def test_the_list_can_be_replaced_but_cookies_stay_secret():
    detector = Detector(secret_names=["iban"])
    request = f"GET /?my_iban={quote(XSS)}&token={quote(XSS)} HTTP/1.1\r\nCookie: a={XSS}\r\n"
    shown = {
        finding.field: finding.evidence for finding in detector.check_request(request).findings
    }
    assert shown == {"query.my_iban": None, "query.token": XSS, "cookie.a": None}


def test_a_listed_word_of_any_script_is_found_in_any_case():
    secrets = Secrets(["пароль", "token"])
    assert secrets.mask("to\u212aen=a") == "to\u212aen=[redacted]"
    assert secrets.mask("/?мойПАРОЛЬ=a&парол=b") == "/?мойПАРОЛЬ=[redacted]&парол=b"


def test_too_many_secret_names_are_refused():
    with pytest.raises(InputError, match="secret names may have"):
        Secrets(f"name{number}" for number in range(5000))


PIECES = ["a=1", "&", "token", "=", "/", "%2F", "%25", "%FF", "%uD800", "é", "😀", " ", "aB3", JWT]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=5))
def test_a_column_is_masked_as_each_of_its_texts_is(texts):
    secrets = Secrets(["a", "token"])
    assert secrets.mask_all(Texts.of(texts * 2)).tolist() == list(map(secrets.mask, texts * 2))


def test_the_text_that_grows_most_fits():
    assert Secrets(["a"]).mask("&a=1" * 5000) == "&a=[redacted]" * 5000
