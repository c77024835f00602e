"""Stream a flow table through a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from bartizan.alerts.flow import Endpoint, FlowAlert, Reason
from bartizan.flows import roles, schemas
from bartizan.flows.dataset import fold_categories
from bartizan.flows.model import FlowModel
from bartizan.flows.table import FlowTable
from bartizan.flows.times import parse_times
from bartizan.native.records import Array

_EXPLAINED_AT_ONCE = 4096
_ENDPOINTS = (
    schemas.SOURCE_IP,
    schemas.SOURCE_PORT,
    schemas.DESTINATION_IP,
    schemas.DESTINATION_PORT,
)


@dataclass(frozen=True)
class Scored:
    """One batch. Its alerts are explained as they are drawn, which costs far more than a score."""

    scores: Array
    rows: pl.DataFrame
    alerts: Iterator[FlowAlert]


def _plain(value: Any) -> Any:
    """JSON has no infinity, and a count reads better without `.0`."""
    if not isinstance(value, float):
        return value
    if not np.isfinite(value):
        return None if np.isnan(value) else str(value)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


class FlowScan:
    def __init__(self, model: FlowModel, table: FlowTable) -> None:
        self._model, self.table = model, table
        encoder = model.card.encoder
        table.require(encoder.names)
        self._numeric = [feature.name for feature in encoder.features if feature.categories is None]
        features = set(map(schemas.name_key, encoder.names))
        others = [name for name in table.columns if schemas.name_key(name) not in features]
        self.time = next((name for name in others if roles.role_by_name(name) == roles.TIME), None)
        naming = (roles.ROW_ID, roles.ADDRESS, roles.SOURCE_PORT, roles.TIME)
        self._identifiers = [
            name for name in others if roles.role_by_name(name) in naming or name in _ENDPOINTS
        ]

    def batches(self) -> Iterator[Scored]:
        card, before = self._model.card, 0
        categories = [name for name in card.encoder.names if name not in self._numeric]
        for rows in self.table.batches([*card.encoder.names, *self._identifiers], self._numeric):
            matrix = card.encoder.encode(fold_categories(rows, categories))
            scores = self._model.score(matrix) if rows.height else np.zeros(0)
            yield Scored(scores, rows, self._alerts(rows, matrix, scores, before))
            before += rows.height

    def _endpoints(self, rows: pl.DataFrame) -> Iterator[tuple[Endpoint, Endpoint]]:
        columns = []
        for name in _ENDPOINTS:
            column = rows.get_column(name, default=pl.repeat(None, rows.height, eager=True))
            if name in (schemas.SOURCE_PORT, schemas.DESTINATION_PORT):
                column = column.cast(pl.Float64, strict=False).cast(pl.UInt16, strict=False)
            columns.append(column.to_list())
        return zip(map(Endpoint, *columns[:2]), map(Endpoint, *columns[2:]), strict=True)

    def _alerts(
        self, rows: pl.DataFrame, matrix: Array, scores: Array, before: int
    ) -> Iterator[FlowAlert]:
        flagged, names = (
            np.flatnonzero(scores >= self._model.card.threshold),
            self._model.card.encoder.names,
        )
        others = [name for name in self._identifiers if name not in _ENDPOINTS]
        for start in range(0, len(flagged), _EXPLAINED_AT_ONCE):
            places = flagged[start : start + _EXPLAINED_AT_ONCE]
            chosen, explanation = rows[places], self._model.explain(matrix[places])
            times = (
                parse_times(chosen[self.time], self.table.is_cic)
                if self.time
                else [None] * len(places)
            )
            described = zip(
                chosen.iter_rows(named=True), times, self._endpoints(chosen), strict=True
            )
            for n, (row, time, (source, destination)) in enumerate(described):
                shares = zip(
                    explanation.features[n].tolist(),
                    explanation.contributions[n].tolist(),
                    strict=True,
                )
                yield FlowAlert(
                    file=self.table.name,
                    row=before + int(places[n]) + 1,
                    attack=explanation.attacks[n],
                    score=float(scores[places[n]]),
                    reasons=[
                        Reason(names[f], _plain(row[names[f]]), share)
                        for f, share in shares
                        if share > 0
                    ],
                    time=time,
                    source=source,
                    destination=destination,
                    identifiers={name: row[name] for name in others if row[name]},
                )
