"""Places in a request that are allowed to look like attacks."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import translate
from functools import cache
from itertools import accumulate
from typing import Annotated
from urllib.parse import unquote

import msgspec
import numpy as np

from bartizan.alerts.verdict import Finding, Verdict
from bartizan.native.records import Array, Bytes
from bartizan.web.detector.inspector import Inspector
from bartizan.web.payload.findings import to_score
from bartizan.web.payload.weights import ALL_CLASSES, ATTACKS, Attack, class_bits

# Some server or router reads each of these as a way to another path.
_TRICK = re.compile(r"/\.+[ /]|/\.+$|//|[\\;%#?\x00-\x1f\x7f\ufffd\u2024-\u2026\ufe00-\uffef]")
_ESCAPED_SLASH = re.compile("%2f", re.IGNORECASE)
_ROOTS = ("path", "query", "header", "cookie", "body", "user", "extra")
_FIELD = re.compile(rf"({'|'.join(_ROOTS)})(\..+)?")


@cache
def _pattern(glob: str) -> re.Pattern[str]:
    """Only `*` is special, since names such as `items[0]` hold brackets."""
    return re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", glob)))


def _fold(name: str) -> str:
    return name.lower() if name.startswith("header.") else name


class Exclusion(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A place where attacks are not reported.

    It applies where all that it states holds. In `path` and `field`, `*` stands for any text.

    Attributes:
        path: Decoded, and without the query.
        methods: Any, if empty.
        field: As findings name it, such as `body.html`. It covers the fields inside that one.
        classes: The classes that are not reported there.
    """

    path: str | None = None
    methods: tuple[Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z-]+$")], ...] = ()
    field: str | None = None
    classes: Annotated[tuple[Attack, ...], msgspec.Meta(min_length=1)] = ATTACKS

    def __post_init__(self) -> None:
        if self.path is not None and not re.fullmatch("/[^?]*", self.path):
            raise ValueError(f"a path starts with / and has no query, unlike {self.path!r}")
        if self.field is not None and not _FIELD.fullmatch(self.field):
            raise ValueError(
                f"a field starts with one of {', '.join(_ROOTS)}, as in 'query.name'; "
                f"{self.field!r} does not"
            )
        if self.is_total and not self.path and not self.methods:
            raise ValueError("an exclusion that states nothing would turn all inspection off")

    @property
    def is_total(self) -> bool:
        return self.field is None and len(set(self.classes)) == len(ATTACKS)

    def applies(self, method: str, path: str | None) -> bool:
        if self.methods and method not in map(str.upper, self.methods):
            return False
        return self.path is None or bool(path and _pattern(self.path).match(path))

    def covers(self, names: Sequence[str]) -> bool:
        prefixes = map(_fold, accumulate(names, "{}.{}".format))
        return self.field is None or any(map(_pattern(_fold(self.field)).match, prefixes))

    def to_toml(self) -> str:
        stated = msgspec.to_builtins(self).items()
        return "\n".join(
            ["[[exclude]]", *(f"{key} = {json.dumps(value)}" for key, value in stated)]
        )


def plain_path(path: str) -> str | None:
    """The decoded path, or None if there is any doubt about where it leads."""
    decoded = unquote(path)
    return None if _TRICK.search(decoded) or _ESCAPED_SLASH.search(path) else decoded


def _unexcused(
    inspector: Inspector,
    data: Bytes,
    item: Array,
    threshold: float,
    root: str,
    is_secret: bool,
    exclusions: Sequence[Exclusion],
) -> list[Finding]:
    """An excused attack may be the louder of two in a field, so the field is scored again with the
    excused classes muted."""
    reader, by_excuse, findings = inspector.findings, defaultdict(list), []
    for place in reader.flagged(threshold).tolist():
        names = [*filter(None, root.split(".")), *reader.names(place)]
        excused = (attack for one in exclusions if one.covers(names) for attack in one.classes)
        by_excuse[class_bits(excused)].append(place)
    by_excuse.pop(ALL_CLASSES, None)
    for classes, places in by_excuse.items():
        with inspector.muting(classes):
            inspector.inspect(data, item)
        findings += reader.read(np.intersect1d(places, reader.flagged(threshold)), root, is_secret)
    return findings


def explain(
    inspector: Inspector,
    data: Bytes,
    item: Array,
    threshold: float,
    root: str,
    is_secret: bool,
    exclusions: Sequence[Exclusion],
) -> Verdict:
    """The verdict on one `Input` record, less what the exclusions excuse. `root` names it."""
    inspector.inspect(data, item)
    complete, reader = bool(item["complete"][0]), inspector.findings
    if exclusions:
        found = _unexcused(inspector, data, item, threshold, root, is_secret, exclusions)
        return Verdict.merge(
            [Verdict(one.attack, one.score, True, (one,)) for one in found], complete
        )
    findings = tuple(reader.read(reader.flagged(threshold), root, is_secret))
    attack = ATTACKS[item["attack"][0]] if findings else None
    return Verdict(attack, to_score(float(item["logit"][0])), complete, findings)
