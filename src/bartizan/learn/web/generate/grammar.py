"""A small random grammar.

A rule is a string of alternatives, parted by `¦` or line breaks, in which `«name»` calls another
rule, `«name?»` calls it half of the time, `␣` is a space that must survive at either end, and `↵`
is a line break. Repeating an alternative makes it likelier.
"""

import base64
import re
import string
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random

_CALL = re.compile(r"«(\w+)(\??)»")
_SYMBOLS = str.maketrans("␣↵", " \n")

_COMMON = {
    "word": "«noun»¦«seen»¦«letters»",
    "noun": """
        account¦address¦admin¦api¦app¦archive¦article¦assets¦author¦backup¦blog¦book¦cache¦cart
        category¦city¦client¦code¦color¦comment¦config¦content¦customer¦data¦date¦default¦demo
        docs¦download¦email¦event¦file¦form¦group¦help¦home¦host¦id¦image¦index¦info¦item¦key
        label¦lang¦level¦lib¦link¦list¦log¦login¦main¦media¦member¦menu¦message¦name¦news¦note
        order¦orders¦page¦password¦photo¦post¦price¦product¦profile¦public¦report¦result¦role
        search¦server¦service¦session¦settings¦shop¦site¦size¦source¦src¦static¦status¦store¦system
        table¦tag¦task¦team¦test¦text¦theme¦time¦title¦type¦upload¦user¦username¦users¦value¦view
    """,
    "identifier": "«word»¦«word»¦«word»_«word»¦«word»«number»",
    "host": "«word».«tld»¦«word».«word».«tld»¦www.«word».«tld»¦«address»",
    "tld": "com¦org¦net¦io¦example¦de¦co.uk¦cn",
    "address": "«octet».«octet».«octet».«octet»",
    "link": "http://«host»/«word»¦https://«host»/«word»¦http://«host»:«number»/¦https://«host»",
    "space": "␣",
}


def _leaves(random: Random, words: Sequence[str]) -> dict[str, Callable[[], str]]:
    def drawn(alphabet: str, shortest: int, longest: int) -> str:
        return "".join(random.choices(alphabet, k=random.randint(shortest, longest)))

    def noise(shortest: int, longest: int) -> bytes:
        return random.randbytes(random.randint(shortest, longest))

    return {
        "number": lambda: str(random.randrange(10 ** random.randint(1, 4))),
        "digit": lambda: random.choice(string.digits),
        "octet": lambda: str(random.choice((random.randrange(256), random.randrange(3)))),
        "seen": lambda: random.choice(words or ["word"]),
        "letter": lambda: random.choice(string.ascii_lowercase),
        "letters": lambda: drawn(string.ascii_lowercase, 3, 10),
        "alphanumerics": lambda: drawn(string.ascii_letters + string.digits, 2, 24),
        "printable": lambda: drawn(
            string.ascii_letters * 2 + string.digits + "!@#$%^&*()_+-=?~", 6, 20
        ),
        "foreign": lambda: drawn("的是在数据查询用法句子данныезапрос", 2, 9),
        "hex": lambda: noise(2, 16).hex(),
        "base64": lambda: base64.b64encode(noise(6, 60)).decode(),
        "uuid": lambda: str(uuid.UUID(bytes=random.randbytes(16))),
        "noise": lambda: noise(8, 100).decode("latin-1"),
    }


class Grammar:
    """Makes random texts by expanding named rules."""

    def __init__(
        self, rule_sets: Iterable[Mapping[str, str]], random: Random, words: Sequence[str]
    ) -> None:
        self._random, self._leaves = random, _leaves(random, words)
        self._rules = {
            name: [option.strip() for option in re.split("[¦\n]", rule.strip())]
            for rules in (_COMMON, *rule_sets)
            for name, rule in rules.items()
        }

    def expand(self, name: str) -> str:
        if name in self._leaves:
            return self._leaves[name]()
        return _CALL.sub(self._call, self._random.choice(self._rules[name]).translate(_SYMBOLS))

    def _call(self, call: re.Match[str]) -> str:
        name, optional = call.groups()
        return "" if optional and self._random.random() < 0.5 else self.expand(name)
