"""Places in a request that are allowed to look like attacks."""

import json
import re
from collections.abc import Sequence
from fnmatch import translate
from functools import cache
from itertools import accumulate
from typing import Annotated
from urllib.parse import unquote

import msgspec
import numpy as np

from bartizan.alerts.verdict import MAX_FINDINGS
from bartizan.native.records import Array, Bytes
from bartizan.web.detector.inspector import Inspector
from bartizan.web.detector.report import Report, to_scores
from bartizan.web.payload.inputs import ROOT_NAMES
from bartizan.web.payload.weights import ALL_CLASSES, ATTACKS, NEVER, Attack, class_bits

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

    Guards and scans both match it through `Policy.exclusions`, so a new criterion must be known
    for a live request and for a log's line.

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


def unexcused(
    inspector: Inspector, data: Bytes, item: Array, exclusions: Sequence[Exclusion]
) -> Report:
    """Report on one `Input` record without what the exclusions excuse, and rescore it by that.

    An excused attack may be the louder of two in a field, so the field is scored again with the
    excused classes muted.
    """
    whole, root = inspector.inspect(data, item), ROOT_NAMES[item["root"][0]].split(".")
    excuses = {}
    for index in inspector.flagged_fields():
        names = [*filter(None, root), *inspector.names_of(index)]
        excused = (attack for one in exclusions if one.covers(names) for attack in one.classes)
        excuses[index] = class_bits(excused)
    parts = [whole.take(np.arange(0))]
    for classes in dict.fromkeys(bits for bits in excuses.values() if bits != ALL_CLASSES):
        with inspector.excusing(classes, [at for at, bits in excuses.items() if bits != classes]):
            parts.append(inspector.inspect(data, item))
    report = Report.concat(parts)
    report = report.take(
        np.argsort(-to_scores(report.found["logit"]), kind="stable")[:MAX_FINDINGS]
    )
    item[["attack", "logit"]] = (
        report.found[["attack", "logit"]][0] if len(report.found) else (0, NEVER)
    )
    return report
