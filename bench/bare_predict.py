"""The least that `flows detect` could do: read a table with Polars, and predict with XGBoost."""

import json
import sys
from pathlib import Path

import polars as pl
import xgboost

if __name__ == "__main__":
    folder, table = map(Path, sys.argv[1:])
    card = json.loads((folder / "model.json").read_text())
    names = [feature["name"] for feature in card["encoder"]["features"]]
    trees = xgboost.Booster(model_file=folder / card["files"]["trees.ubj"])
    if table.suffix == ".parquet":
        rows = pl.read_parquet(table, columns=names)
    else:
        rows = pl.read_csv(table, columns=names, schema_overrides=dict.fromkeys(names, pl.Float32))
    print(
        (trees.inplace_predict(rows[names].cast(pl.Float32).to_numpy()) >= card["threshold"]).sum()
    )
