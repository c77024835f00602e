"""Stream a flow table through a model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from bartizan.alerts.flow import Deviation, Endpoint, FlowAlert, Reason
from bartizan.alerts.times import explain_unread_time
from bartizan.errors import InputError
from bartizan.files.tables.times import parse_times
from bartizan.flows import columns, roles
from bartizan.flows.dataset import find_usable_label, fold_categories
from bartizan.flows.table import FlowTable
from bartizan.native.records import Array
from bartizan.tabular.encoder import OTHER
from bartizan.tabular.labels import is_attack
from bartizan.tabular.model import Explanation, FlowModel

_EXPLAINED_AT_ONCE = 4096
_MANY_ROWS = 50
_SOURCE = columns.SOURCE_IP, columns.SOURCE_PORT
_DESTINATION = columns.DESTINATION_IP, columns.DESTINATION_PORT
_NAMING = (roles.ROW_ID, roles.ADDRESS, roles.SOURCE_PORT, roles.TIME)


@dataclass(frozen=True)
class ScoredBatch:
    """One batch. Its alerts are explained as they are drawn, which costs far more than a score."""

    rows_before: int
    scores: Array
    is_attack: pl.Series | None  # by the table's own labels
    alerts: Iterator[FlowAlert]


def _plain(value: Any) -> Any:
    """JSON has no infinity, and a count reads better without `.0`."""
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _endpoints(rows: pl.DataFrame, address: str, port: str) -> Iterator[Endpoint]:
    absent = pl.repeat(None, rows.height, eager=True)
    ports = rows.get_column(port, default=absent).cast(pl.Float64, strict=False)
    addresses = rows.get_column(address, default=absent).cast(pl.String)
    return map(Endpoint, addresses, ports.cast(pl.UInt16, strict=False))


def _reasons(rows: pl.DataFrame, explanation: Explanation) -> Iterator[list[Reason]]:
    """`rows` holds the model's features, in its order."""
    names, expected = rows.columns, explanation.expected
    features, shares = explanation.features.tolist(), explanation.contributions.tolist()
    usual_rows = expected.iter_rows() if expected is not None else [()] * rows.height
    for row, usual, places, parts in zip(
        rows.iter_rows(), usual_rows, features, shares, strict=True
    ):
        yield [
            Deviation(names[at], _plain(row[at]), share, _plain(usual[at]))
            if usual
            else Reason(names[at], _plain(row[at]), share)
            for at, share in zip(places, parts, strict=True)
            if share > 0
        ]


class FlowScan:
    """Scores one table.

    Attributes:
        rows: How many the latest pass has scored.
        notes: Warnings about how the table suits the model.
        failure: The fault in the table that ended a pass, after all the rows before it.
    """

    def __init__(self, model: FlowModel, table: FlowTable) -> None:
        self._model, self.table, card = model, table, model.card
        self.rows, self.notes = 0, list[str]()
        self.failure: InputError | None = None
        self._features = card.encoder.names
        table.require(self._features)
        self._numeric = [
            feature.name for feature in card.encoder.features if feature.categories is None
        ]
        used = set(map(columns.name_key, self._features))
        others = [name for name in table.columns if columns.name_key(name) not in used]
        self._endpoints = [name for name in others if name in _SOURCE + _DESTINATION]
        self._identifiers = [
            name
            for name in others
            if roles.role_by_name(name) in _NAMING and name not in self._endpoints
        ]
        self._time = table.time_column if table.time_column in others else None
        label = (
            table.find(card.label)
            if card.label and table.has(card.label)
            else find_usable_label([table], card.benign)
        )
        self._label = label if label in others else None

    def batches(self, threshold: float) -> Iterator[ScoredBatch]:
        try:
            yield from self._score(threshold)
        except InputError as failure:
            self.failure = failure

    def _score(self, threshold: float) -> Iterator[ScoredBatch]:
        card, self.rows = self._model.card, 0
        categories = [name for name in self._features if name not in self._numeric]
        columns = [
            *self._features,
            *self._endpoints,
            *self._identifiers,
            *filter(None, [self._label]),
        ]
        for rows in self.table.batches(list(dict.fromkeys(columns)), self._numeric):
            if rows.height:
                before, self.rows = self.rows, self.rows + rows.height
                matrix = card.encoder.encode(fold_categories(rows, categories))
                if not before and np.isfinite(threshold):  # not in the pass for --top
                    self._note_strangers(matrix)
                scores = self._model.score(matrix)
                labels = is_attack(rows[self._label], card.benign) if self._label else None
                flagged = np.flatnonzero(scores >= threshold)
                yield ScoredBatch(
                    before, scores, labels, self._alerts(rows, matrix, scores, flagged, before)
                )

    def _note_strangers(self, matrix: Array) -> None:
        """A column in another spelling changes every score, and nothing else would show it."""
        for feature, codes in zip(self._model.card.encoder.features, matrix.T, strict=True):
            known = codes[~np.isnan(codes)] != OTHER if feature.categories else ()
            if len(known) >= _MANY_ROWS and not any(known):
                self.notes.append(
                    f"{self.table.name}: the model knows none of the first {len(known):,} values "
                    f"of {feature.name!r}"
                )

    def _times(self, rows: pl.DataFrame, flagged: Array) -> tuple[list[datetime | None], list[str]]:
        """The time of each flagged row, and why it has none if it should."""
        if not (self._time and len(flagged)):
            return [None] * len(flagged), [""] * len(flagged)
        cells = rows[self._time]
        times = parse_times(written := cells.gather(flagged), self.table.is_cic)
        if times.count() < written.count():  # other rows may show the order of day and month
            times = times.fill_null(parse_times(cells, self.table.is_cic).gather(flagged))
        errors = [
            explain_unread_time(text or "") if is_unread else ""
            for text, is_unread in zip(written, times.is_null(), strict=True)
        ]
        return times.to_list(), errors

    def _alerts(
        self, rows: pl.DataFrame, matrix: Array, scores: Array, flagged: Array, before: int
    ) -> Iterator[FlowAlert]:
        times, time_errors = self._times(rows, flagged)
        for start in range(0, len(flagged), _EXPLAINED_AT_ONCE):
            places = flagged[some := slice(start, start + _EXPLAINED_AT_ONCE)]
            chosen, explanation = rows[places], self._model.explain(matrix[places])
            nothing = [None] * len(places)
            named = (
                chosen[self._identifiers].iter_rows(named=True) if self._identifiers else nothing
            )
            yield from map(
                FlowAlert,
                map(self.table.name_at, times[some]),
                (before + places + 1).tolist(),
                explanation.attacks,
                scores[places].tolist(),
                _reasons(chosen[self._features], explanation),
                times[some],
                _endpoints(chosen, *_SOURCE),
                _endpoints(chosen, *_DESTINATION),
                named,
                time_errors[some],
            )
