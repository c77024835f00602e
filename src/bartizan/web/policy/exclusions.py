"""Places in a request that are allowed to look like attacks."""

import json
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated

import msgspec
import numpy as np

from bartizan.alerts.verdict import MAX_FINDINGS
from bartizan.native.records import Array, Bytes
from bartizan.web.detector.inspector import Inspector
from bartizan.web.detector.report import Report, to_scores
from bartizan.web.payload.inputs import ROOT_NAMES
from bartizan.web.payload.weights import ALL_CLASSES, ATTACKS, NEVER, Attack, class_bits
from bartizan.web.policy.scope import Scope, check_field, pattern


def _fold(name: str) -> str:
    return name.lower() if name.startswith("header.") else name


class Exclusion(Scope, frozen=True):
    """A place where attacks are not reported, in the requests that surely match it.

    Attributes:
        field: As findings name it, such as `body.html`. It covers the fields inside that one.
        classes: The classes that are not reported there.
    """

    field: str | None = None
    classes: Annotated[tuple[Attack, ...], msgspec.Meta(min_length=1)] = ATTACKS

    def __post_init__(self) -> None:
        super().__post_init__()
        check_field(self.field)
        if self.is_total and self.is_everywhere:
            raise ValueError("an exclusion that states nothing would turn all inspection off")

    @property
    def is_total(self) -> bool:
        return self.field is None and len(set(self.classes)) == len(ATTACKS)

    def covers(self, names: Sequence[str]) -> bool:
        prefixes = map(_fold, accumulate(names, "{}.{}".format))
        return self.field is None or any(map(pattern(_fold(self.field)).match, prefixes))

    def to_toml(self) -> str:
        stated = msgspec.to_builtins(self).items()
        return "\n".join(
            [
                "[[exclude]]",
                *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in stated),
            ]
        )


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
