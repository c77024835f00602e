import re

from hypothesis import given
from hypothesis import strategies as st

from bartizan.learn.web.tokenise import tokenise

PAPER_WORD = re.compile(
    r"""http://[\w./:,-]*|"[^"]*"|'[^']*'|[)>]|</?\w+>?|\w+[=(]?""", re.ASCII | re.IGNORECASE
)


def keys(text, as_paper=False):
    return tokenise([text.encode()], as_paper).words["key"].tolist()


def test_case_and_numbers_are_generalised():
    assert keys("UNION Select 12,md5(3456)") == keys("union   select 7,md0(8)")
    assert len(keys("1union(")) == 3


def test_punctuation_knows_whether_it_touches_a_word():
    assert keys("<a") != keys("< a")
    assert keys("a+<b") == keys("a <b")


def test_the_paper_reads_every_url_alike():
    assert keys("src='http://a.example/1'", True) == keys("SRC='https://b.example/x/y'", True)


@given(st.lists(st.sampled_from([*"<>/'\"()= ;aB12", "http://"]), max_size=20).map("".join))
def test_paper_words_follow_the_published_rules(text):
    found = tokenise([text.encode()], as_paper=True).words["start"].tolist()
    assert found == [word.start() for word in PAPER_WORD.finditer(text)]
