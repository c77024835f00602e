import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bartizan.learn.web.tokenise import tokenise
from bartizan.learn.web.vocabulary import choose_vocabulary, count_pmi, word_ids
from bartizan.web.payload.graph import pair_key


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=9), min_size=1),
    st.integers(2, 5),
)
def test_pmi_equals_the_papers_formula(texts, window):
    tokens = tokenise([" ".join(words).encode() for words in texts], as_paper=False)
    ids = word_ids(tokens, choose_vocabulary(tokens, np.ones(len(texts)), 10, 1))
    windows = [
        sorted(set(sentence[start : start + window].tolist()))
        for sentence in np.split(ids, tokens.starts[1:])
        for start in range(max(1, len(sentence) - window + 1))
    ]
    alone = Counter(word for words in windows for word in words)
    together = Counter(pair for words in windows for pair in combinations(words, 2))
    expected = {
        pair_key(one, other): math.log(count * len(windows) / (alone[one] * alone[other]))
        for (one, other), count in together.items()
        if count * len(windows) > alone[one] * alone[other]
    }
    edges = count_pmi(tokens, ids, window, 1, 100)
    assert dict(zip(edges.pairs.tolist(), edges.pmi.tolist(), strict=True)) == pytest.approx(
        expected
    )
