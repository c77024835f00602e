"""The tables that the flow benchmarks share."""

from pathlib import Path

import numpy as np
import polars as pl

from bartizan.flows.dataset import Dataset, find_label
from bartizan.flows.table import FlowTable

TABULAR = ("mammography", "annthyroid", "thyroid", "satimage-2")
WEB_ATTACKS = "cicids2017/web_attacks_balanced.csv.gz"


def read_tabular(data: Path, name: str) -> tuple[pl.DataFrame, np.ndarray]:
    arrays = np.load(data / "tabular" / f"{name}.npz", allow_pickle=False)
    return pl.DataFrame(arrays["X"].astype(float), orient="row"), arrays["y"].astype(int)


def read_flows(path: Path) -> tuple[pl.DataFrame, pl.Series]:
    """The features and labels, as the product reads them."""
    table = FlowTable(str(path))
    label = find_label(table, None)
    dataset = Dataset.open([table], label, (), ())
    rows = pl.concat(dataset.batches([label]))
    return rows[dataset.roles.features], rows[label]
