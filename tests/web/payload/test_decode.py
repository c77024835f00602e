import html
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bartizan.learn.web.tokenise import split_texts
from bartizan.web.payload.decode import MAX_PASSES


def decoded(text):
    ((field,),) = split_texts([text], "value", as_paper=True)
    return field.text


def each_ascii(spell):
    return lambda text: "".join(
        spell(ord(c)) if c.isascii() and not c.isalnum() else c for c in text
    )


ENCODERS = [
    lambda text: quote(text, safe=""),
    html.escape,
    each_ascii("%u{:04X}".format),
    each_ascii("&#{};".format),
    each_ascii("&#x{:06x};".format),
    each_ascii(r"\x{:02x}".format),
    each_ascii(r"\u{:04x}".format),
    each_ascii(r"\u{{{:x}}}".format),
    each_ascii(lambda point: chr(point + 0xFEE0) if 0x20 < point < 0x7F else chr(point)),
]
UNESCAPED = st.text("<>'\"/()= ;.abcxu019éя中😀", min_size=1, max_size=12)


@given(UNESCAPED, st.lists(st.sampled_from(ENCODERS), max_size=3))
def test_encodings_come_off_in_any_order(text, encoders):
    encoded = text
    for encode in encoders:
        encoded = encode(encoded)
    assert decoded(encoded) == text.encode()


@given(st.text(st.characters(categories=["L"], max_codepoint=0xFDFF), min_size=1))
def test_letters_of_every_script_survive(text):
    assert decoded(text) == text.encode()


@given(st.lists(st.sampled_from([*"%&#\\;ux{}0123fF", "lt", "\uff05", "\U0010ffff"])).map("".join))
def test_decoding_never_grows_text_and_is_final(text):
    once = decoded(text)
    assert len(once) <= len(text.encode())
    assert decoded(once) == once


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%c0%ae%c0%2e%e0%80%af%f0%80%80%af", b"..//"),
        ("..%u2215..%u2216", b"../..\\"),
        ("java&Tab;script&colon;x&lpar;", b"java\tscript:x("),
        ("&#0000060a &lt b", b"<a < b"),
        (r"\74a\076", b"<a>"),
        ("100% a&b &lt=3 &colon x &#; %u12 \\x4", b"100% a&b &lt=3 &colon x &#; %u12 \\x4"),
        (r"..\network\users", rb"..\network\users"),
        ("&#99999999999;", b"&#99999999999;"),
    ],
)
def test_examples(text, expected):
    assert decoded(text) == expected


def test_encoding_past_the_limit_is_reported(detector):
    def layered(layers):
        return "%" + "25" * (layers - 1) + "3Csvg onload=alert(2)>"

    assert detector.check_value(layered(MAX_PASSES)).complete
    assert not detector.check_value(layered(MAX_PASSES + 2)).complete
