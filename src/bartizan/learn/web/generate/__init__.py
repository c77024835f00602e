"""Seeded training rows, for the kinds of text that public lists are short of.

The grammars only make examples to learn from. Nothing at inference time reads them.
"""

from collections.abc import Sequence
from random import Random

import polars as pl

from bartizan.learn.web.generate import benign, cmdi, markup, sqli, traversal, xss
from bartizan.learn.web.generate.grammar import Grammar
from bartizan.learn.web.rows import GENERATED, as_rows

_SHARES = {"xss": 0.13, "sqli": 0.14, "cmdi": 0.12, "traversal": 0.06, "benign": 0.55}
_RULES = (xss.RULES, sqli.RULES, cmdi.RULES, traversal.RULES, benign.RULES, markup.RULES)


def generate_rows(count: int, seed: int, words: Sequence[str] = ()) -> pl.DataFrame:
    """Return about `count` labelled values.

    `words` from benign traffic serve as names in attacks too, so that no word marks a text as safe.
    """
    grammar = Grammar(_RULES, Random(seed), words)
    rows = [
        (grammar.expand(label), label)
        for label, share in _SHARES.items()
        for _ in range(int(count * share))
    ]
    return as_rows(pl.DataFrame(rows, ["text", "label"], orient="row"), GENERATED)
