"""Decide which columns are features.

Identifiers are left out: from them a model would learn who attacked, not what an attack looks like.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from bartizan.errors import InputError
from bartizan.files.tables.numbers import looks_numeric
from bartizan.flows.columns import words
from bartizan.tabular.labels import BENIGN_LABELS, BENIGN_WORDS, is_attack

ROW_ID = "row or flow id"
ADDRESS = "address"
SOURCE_PORT = "source port"
TIME = "time"
LABEL = "label"

_NAMES = {
    ROW_ID: r"(\w+ )*u?u?id|index|idx|row( number| num)?|no|(\w+ )*nr|unnamed \d+|flowid|pkseqid",
    ADDRESS: r"(\w+ )*(ip|ipv[46]|addr|address|mac|(src|dst|dest)(ip|addr|mac))|[sd](addr|mac)"
    r"|id (orig|resp) h",
    SOURCE_PORT: r"(\w+ )?((source|src) ?port|sport)|id orig p",
    TIME: r"(\w+ )*(timestamp|datetime|date)|ts|time|[sl]time|(start|end|first|last) ?(time|seen)",
    LABEL: r"(\w+ )*labels?|(detailed|sub)?(label|category)|class|target"
    r"|(is )?(attack|malicious|anomaly)( ?(cat|category|type|name|class|flag))?",
    "NSL-KDD's difficulty": r"difficulty( level| score)?",
}
_COUNTS = ("num", "n", "ct", "count", "total", "distinct", "unique")  # of addresses or ports
_CONTENTS = {
    ADDRESS: r"^(\d{1,3}(\.\d{1,3}){3}|[0-9a-f]{0,4}(:[0-9a-f]{0,4}){3,7}|[0-9a-f:]*::[0-9a-f:]*)$",
    TIME: r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)($|[ t])"
    r"|^\d\d?[- ][a-z]{3,9}[- ]\d\d|^\d\d?:\d\d|^1\d{9}(\d{3}){0,3}(\.\d+)?$",
}
_NO_ATTACK = (*BENIGN_LABELS, "none", "-")
_AGREEMENT = 0.999
_MIN_ROWS_FOR_ID = 20
_SAMPLED_ROWS = 5000


def role_by_name(column: str) -> str | None:
    """The role that a column's name shows, such as `ADDRESS`, or None if it may be a feature."""
    parts = words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))
    name = "" if parts and parts[0] in _COUNTS else " ".join(parts)
    return next((role for role, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)


def _is_label(cells: pl.Series, attacks: pl.Series | None) -> bool:
    """Whether a column is a second label column, which would give the answer away.

    It is if it says "no attack" just where the label does or, with no label, anywhere.
    """
    spelled = cells.str.to_lowercase().str.strip_chars_end(".")
    if attacks is None or attacks.n_unique() < 2:
        return spelled.is_in(BENIGN_WORDS).any()
    agrees = spelled.is_in(_NO_ATTACK).fill_null(True) != attacks
    is_flag = not looks_numeric(cells[:_SAMPLED_ROWS]) or spelled.n_unique() == 2
    return is_flag and all(
        agrees.filter(side).to_numpy().mean() >= _AGREEMENT for side in (attacks, ~attacks)
    )


def _role_by_content(cells: pl.Series, numeric: bool) -> str | None:
    cells = cells.drop_nulls().str.to_lowercase()
    for role, pattern in _CONTENTS.items():
        if 2 * cells.str.contains(pattern).sum() > len(cells):
            return role
    if len(cells) < _MIN_ROWS_FOR_ID or cells.n_unique() < len(cells):
        return None
    steps = cells.cast(pl.Int64, strict=False).diff()
    counts_up = (steps > 0).sum() == len(cells) - 1
    return ROW_ID if counts_up or not numeric else None


@dataclass(frozen=True)
class ColumnRoles:
    """How a table's columns are used: as numeric features, as categories, or not at all."""

    features: list[str]  # sorted, so that the order of a file's columns never matters
    numeric: list[str]
    left_out: dict[str, str]  # the reason for each column that is no feature

    @property
    def categorical(self) -> list[str]:
        return [name for name in self.features if name not in self.numeric]


def assign_roles(
    sample: pl.DataFrame, label: str | None, keep: Collection[str], drop: Collection[str]
) -> ColumnRoles:
    """Decide on each column by its name and its cells. `keep` and `drop` overrule that."""
    features, numeric, left_out = [], [], {}
    attacks = is_attack(sample[label], None).fill_null(False) if label else None
    for column in sorted((name for name in sample.columns if name != label), key=words):
        cells = sample[column][:_SAMPLED_ROWS]
        is_numeric = looks_numeric(sample[column].drop_nulls()[:_SAMPLED_ROWS])
        role = None
        if column not in keep:
            role = role_by_name(column) or _role_by_content(cells, is_numeric)
            role = role or (LABEL if _is_label(sample[column], attacks) else None)
        if role or column in drop:
            left_out[column] = role or "asked for"
        else:
            features.append(column)
            numeric += [column] * is_numeric
    if not features:
        raise InputError("no column is left to learn from: name some with --keep")
    return ColumnRoles(features, numeric, left_out)
