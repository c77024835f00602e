"""Seeded training rows, for the kinds of text that public lists are short of.

The grammars only make examples to learn from. Nothing at inference time reads them.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple
from urllib.parse import quote

import polars as pl

from bartizan.learn.web.generate import (
    benign,
    cmdi,
    code,
    crlf,
    developers,
    markup,
    nosql,
    probe,
    sqli,
    ssrf,
    traversal,
    xss,
    xxe,
)
from bartizan.learn.web.generate.grammar import Grammar
from bartizan.learn.web.rows import BENIGN, GENERATED, as_rows

_GRAMMARS = (
    benign,
    developers,
    markup,
    xss,
    sqli,
    traversal,
    cmdi,
    code,
    xxe,
    ssrf,
    nosql,
    crlf,
    probe,
)
RULES = tuple(grammar.RULES for grammar in _GRAMMARS)
_PATH = "path"


class _Kind(NamedTuple):
    """One kind of generated row."""

    rule: str
    label: str
    weight: float
    place: str = ""  # `_PATH`, or a rule for the parameter's name, if the label depends on it


_KINDS = (
    _Kind("xss", "xss", 9),
    _Kind("sqli", "sqli", 12),
    _Kind("cut_short", "sqli", 0.3),
    _Kind("sql_in_path", "sqli", 1, _PATH),
    _Kind("sqli", "sqli", 0.4, "referer_name"),
    _Kind("cmdi", "cmdi", 6),
    _Kind("traversal", "traversal", 3),
    _Kind("path_traversal", "traversal", 1.5, _PATH),
    _Kind("file_traversal", "traversal", 0.4, "file_name"),
    _Kind("code", "code", 8),
    _Kind("xxe", "xxe", 1),
    _Kind("ssrf", "ssrf", 4),
    _Kind("nosql", "nosql", 2),
    _Kind("crlf", "crlf", 1.5),
    _Kind("probe", "probe", 8, _PATH),
    _Kind("benign", BENIGN, 33),
    _Kind("developer_text", BENIGN, 12),
    _Kind("served_path", BENIGN, 13, _PATH),
    _Kind("ordinary_address", BENIGN, 6),
    _Kind("ordinary_filter", BENIGN, 1.5),
    _Kind("stated_filter", BENIGN, 0.5, "filter_name"),
    _Kind("sql_statement", BENIGN, 1.5, "referer_name"),
    _Kind("search", BENIGN, 0.4, "file_name"),
)


def _row(grammar: Grammar, kind: _Kind) -> tuple[str, str, str]:
    text = grammar.expand(kind.rule)
    if kind.place == _PATH:
        return text.replace("?", "%3F"), kind.label, "url"
    if kind.place:
        return f"/?{grammar.expand(kind.place)}={quote(text)}", kind.label, "url"
    return text, kind.label, "value"


def generate_rows(count: int, seed: int, words: Sequence[str] = ()) -> pl.DataFrame:
    """Return about `count` labelled values and URLs.

    `words` from benign traffic serve as names in attacks too, so that no word marks a text as safe.
    """
    grammar, total = Grammar(RULES, Random(seed), words), sum(kind.weight for kind in _KINDS)
    rows = [_row(grammar, kind) for kind in _KINDS for _ in range(int(count * kind.weight / total))]
    return as_rows(pl.DataFrame(rows, ["text", "label", "form"], orient="row"), GENERATED)
