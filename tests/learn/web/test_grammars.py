from collections import Counter
from random import Random

from bartizan.learn.web.generate import RULES
from bartizan.learn.web.generate.grammar import Grammar


def test_no_rule_hides_another_of_the_same_name():
    names = Counter(name for rules in RULES for name in rules)
    assert [name for name, count in names.items() if count > 1] == []


def test_every_rule_expands_to_plain_text():
    grammar = Grammar(RULES, Random(0), ())
    for name in (name for rules in RULES for name in rules):
        assert "␣" not in "".join(grammar.expand(name) for _ in range(30))
