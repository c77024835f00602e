"""Requests that the operator refuses, whatever the model thinks of them."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Annotated

import msgspec

from bartizan.alerts.request import DENY
from bartizan.alerts.verdict import Finding
from bartizan.native.records import Array, Bytes
from bartizan.web.detector.inspector import Inspector
from bartizan.web.payload.inputs import ROOT_NAMES
from bartizan.web.policy.paths import decode_once
from bartizan.web.policy.scope import Scope, check_field, pattern

# Naming a field is slow. If this many hold a rule's text, its own field is taken to be among them.
_MAX_NAMED = 10_000


@cache
def _search_for(text: str) -> re.Pattern[bytes]:
    """A pattern for text in any case, within UTF-8 whose ASCII letters are in lower case."""
    spellings = ({one.encode().lower() for one in (c, c.lower(), c.upper())} for c in text)
    return re.compile(b"".join(b"(?:%b)" % b"|".join(map(re.escape, one)) for one in spellings))


def _steps(name: str) -> list[str]:
    """Frameworks read `User[name]`, `user.name` and `%75ser.name` alike."""
    return re.findall(r"[^.\[\]\s+]+", decode_once(name).lower().replace("_", "-"))


class Deny(Scope, frozen=True):
    """A rule that refuses the requests which may match all that it states.

    Attributes:
        text: Looked for in every decoded field and name, in any case.
        field: Where to look for `text`. It covers the fields inside that one.
        name: What alerts call the rule.
    """

    text: Annotated[str, msgspec.Meta(min_length=1)] | None = None
    field: str | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_field(self.field)
        if self.field and not self.text:
            raise ValueError(
                "a deny rule's field says where to look for its text, which is missing"
            )
        if self.is_everywhere and not self.text:
            raise ValueError("a deny rule that states nothing would refuse every request")

    def finding(self, place: str = "") -> Finding:
        """It quotes the rule and not the request, so it can hold no secret."""
        scope = self.methods, self.hosts, [self.path or ""], self.clients
        label = self.name or self.text or " ".join(filter(None, map(",".join, scope)))
        place = self.field or place or ("path" if self.path and not self.text else "request")
        return Finding(place, DENY, 1.0, len(label.encode()), label, (0, len(label)))

    def covers(self, names: Sequence[str]) -> bool:
        prefixes = accumulate(_steps(".".join(names)), "{}.{}".format)
        return not self.field or any(map(pattern(".".join(_steps(self.field))).match, prefixes))


def find_denied_text(
    inspector: Inspector, data: Bytes, item: Array, rules: Sequence[Deny], has_names: bool = True
) -> Finding | None:
    """Look for the rules' texts in the one `Input` record that `inspector` has just read.

    Unless the input `has_names` that every parser agrees on, a rule's `field` does not narrow it.
    """
    text = inspector.last_text().lower()
    suspected = [rule for rule in rules if rule.text and _search_for(rule.text).search(text)]
    if not suspected:
        return None
    # That text also holds leftovers of decoding, so only a match within one field counts.
    with inspector.keeping_plain_values():
        inspector.inspect(data, item.copy())
    text, spans = inspector.last_text().lower(), inspector.last_spans()
    root = list(filter(None, ROOT_NAMES[item["root"][0]].split(".")))
    for rule in suspected:
        search = _search_for(rule.text or "").search
        holders = [
            index
            for index, (start, end, name_start, name_end) in enumerate(spans)
            if search(text, start, end) or search(text, name_start, name_end)
        ]
        for index in reversed(holders):  # the innermost fields come last
            names = [*root, *inspector.names_of(index)]
            if not has_names or len(holders) > _MAX_NAMED or rule.covers(names):
                return rule.finding("".join(names[:1]))
    return None
