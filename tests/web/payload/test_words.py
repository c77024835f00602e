import re

from hypothesis import given
from hypothesis import strategies as st

from bartizan.learn.web.tokenise import tokenise

PAPER_WORD = re.compile(
    r"""http://[\w./:,-]*|"[^"]*"|'[^']*'|[)>]|</?\w+>?|\w+[=(]?""", re.ASCII | re.IGNORECASE
)


def keys(text, as_paper=False):
    return tokenise([text.encode()], as_paper).words["key"].tolist()


def test_case_and_long_numbers_are_generalised():
    assert keys("UNION Select 12345,md5(7)") == keys("union   select 70707,md0(7)")
    assert len(keys("1union(")) == 3


def test_short_numbers_are_words_of_their_own():
    assert len(set(keys("169 254 0177 177 1 2130706433 21307064"))) == 7


def test_names_that_start_or_end_alike_share_an_n_gram():
    grams = tokenise([b"backup_old BACKDOOR site_old settings ;"], as_paper=False).words["grams"]
    assert grams[0, 0] == grams[1, 0]
    assert grams[0, 1] == grams[2, 1]
    assert len(set(grams.ravel())) == 7  # a mark has row 0 twice


def test_punctuation_knows_whether_it_touches_a_word():
    assert keys("<a") != keys("< a")
    assert keys("a+<b") == keys("a <b")


def test_the_paper_reads_every_url_alike():
    assert keys("src='http://a.example/1'", True) == keys("SRC='https://b.example/x/y'", True)


@given(st.lists(st.sampled_from([*"<>/'\"()= ;aB12", "http://"]), max_size=20).map("".join))
def test_paper_words_follow_the_published_rules(text):
    found = tokenise([text.encode()], as_paper=True).words["start"].tolist()
    assert found == [word.start() for word in PAPER_WORD.finditer(text)]
