import base64
import string
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bartizan.learn.web.tokenise import split_texts

WRAPPINGS = {
    "alone": lambda text: base64.b64encode(text).decode(),
    "URL-safe, unpadded": lambda text: base64.urlsafe_b64encode(text).decode().rstrip("="),
    "in lines": lambda text: base64.encodebytes(text).decode(),
    "twice": lambda text: base64.b64encode(base64.b64encode(text)).decode(),
    "a data URL": lambda text: "data:text/html;base64," + base64.b64encode(text).decode(),
    "a token's claims": lambda text: (
        f"eyJhbGciOiJub25lIn0.{base64.urlsafe_b64encode(text).decode().rstrip('=')}."
    ),
    "a string": lambda text: f's:9:"{base64.b64encode(text).decode()}";',
}


def fields(url):
    return [field.text for field in next(split_texts([url], "url", as_paper=False))]


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
@given(
    text=st.text(string.ascii_letters + " <>()'~?", min_size=8).map(
        lambda text: f"({text})".encode()
    )
)
def test_wrapped_text_becomes_a_field(wrap, text):
    assert text in fields(f"/?q={quote(wrap(text))}")


def test_a_plus_that_became_a_space_is_read_as_a_plus():
    assert b"<svg onload=f(>>>)>" in fields(
        "/?q=" + base64.b64encode(b"<svg onload=f(>>>)>").decode()
    )


def test_words_and_random_tokens_cost_nothing():
    assert fields("/?a=Internationalisation&b=Zk3pOnRt7wQxMb2LcVd9Eg&c=0123456789abcdef") == []


def test_too_many_layers_are_reported(detector):
    text = b"<svg onload=alert(1)>"
    for _ in range(7):
        text = base64.b64encode(text)
    assert not detector.check_value(text).complete


def test_evidence_keeps_the_slashes_of_what_looks_like_base64(detector):
    path = "../../../DATA/PROD/BACKUP/ORACLE/EXPORT/FULL/DAILY/LATEST/DUMP/FIRST/SECOND/X"
    assert path.startswith(detector.check_value(path).findings[0].evidence)


def test_text_inside_plain_base64_is_scored_by_every_model():
    (found,) = split_texts(["/?q=PHN2ZyBvbmxvYWQ9ZigpPg"], "url", as_paper=False)
    assert [(field.text, field.is_plain) for field in found] == [(b"<svg onload=f()>", False)]
