"""The tables that the flow benchmarks share."""

from pathlib import Path

import numpy as np
import polars as pl

TABULAR = ("mammography", "annthyroid", "thyroid", "satimage-2")
WEB_ATTACKS = "cicids2017/web_attacks_balanced.csv.gz"


def read_tabular(data: Path, name: str) -> tuple[pl.DataFrame, np.ndarray]:
    arrays = np.load(data / "tabular" / f"{name}.npz", allow_pickle=False)
    return pl.DataFrame(arrays["X"].astype(float), orient="row"), arrays["y"].astype(int)
