"""A model from `bartizan flows baseline`, opened in Python, scores as `flows detect` does."""

import json
import pickle
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest

from bartizan import ModelError
from bartizan.estimators import BiGANDetector, PyODBiGAN

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

FEATURES = ["Dst Port", "proto", "packets", "bytes", "idle", "local"]  # in the table's order


@pytest.fixture(scope="module")
def folder(bartizan, flows, tmp_path_factory):
    """The tables have a name that the command respells, padding, a gap's mark and Booleans."""
    folder = tmp_path_factory.mktemp("command")
    for seed, name in enumerate(["monday.csv", "tuesday.csv"]):
        flows(seed, 400, 10, 10).with_columns(
            proto=" " + pl.col("proto").str.to_uppercase(),
            idle=pl.col("idle").cast(str).str.replace(r"^0\.0.*", "-"),
            local=pl.col("Src Port") % 2 == 0,
        ).write_csv(folder / name)
    done = bartizan("flows", "baseline", "monday.csv", "--out", "model", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def detected(bartizan, folder):
    """The scores of the rows that the command flags, by their places."""
    done = bartizan("flows", "detect", "model", "tuesday.csv", "--json", cwd=folder)
    alerts = [json.loads(line)["bartizan"] for line in done.stdout.splitlines()]
    assert 0 < len(alerts) < 50
    return {alert["row"] - 1: alert["score"] for alert in alerts}


def with_columns_stated(folder, copy, columns):
    file = shutil.copytree(folder / "model", copy) / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"columns": columns}))
    return copy


READERS = {
    "pandas": pd.read_csv,
    "polars": pl.read_csv,
    "features only": lambda path: pd.read_csv(path)[FEATURES],
    "reversed": lambda path: pd.read_csv(path).iloc[:, ::-1],
    "upper case": lambda path: pl.read_csv(path).rename(str.upper),
    "values": lambda path: pd.read_csv(path)[FEATURES].values,
    "lists": lambda path: pl.read_csv(path)[FEATURES].rows(),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("estimator", "outlier"), [(BiGANDetector, -1), (PyODBiGAN, 1)])
def test_it_flags_the_rows_that_the_command_flags(folder, detected, estimator, outlier, reader):
    X = READERS[reader](folder / "tuesday.csv")
    flagged = estimator.load(folder / "model").predict(X) == outlier
    assert np.flatnonzero(flagged).tolist() == list(detected)


def test_its_scores_survive_saving_and_pickling(folder, detected, tmp_path):
    detector, X = PyODBiGAN.load(folder / "model"), READERS["values"](folder / "tuesday.csv")
    detector.save(tmp_path)
    for copy in (detector, PyODBiGAN.load(tmp_path), pickle.loads(pickle.dumps(detector))):
        scores = copy.decision_function(X)[list(detected)]
        np.testing.assert_allclose(scores, list(detected.values()), atol=1e-6)


def test_bad_input_is_named(folder):
    detector, table = BiGANDetector.load(folder / "model"), pl.read_csv(folder / "tuesday.csv")
    with pytest.raises(ValueError, match="no column 'bytes'"):
        detector.predict(table.drop("bytes"))
    with pytest.raises(ValueError, match="'bytes' holds numbers, but row 1 has 'many'"):
        detector.predict(table.with_columns(bytes=pl.lit("many")))
    with pytest.raises(ValueError, match="expecting 6 features"):
        detector.predict(table.rows())


def test_without_a_recorded_order_only_frames_are_taken(folder, detected, tmp_path):
    detector = BiGANDetector.load(with_columns_stated(folder, tmp_path / "model", None))
    frame = pd.read_csv(folder / "tuesday.csv")[FEATURES]
    assert np.flatnonzero(detector.predict(frame) == -1).tolist() == list(detected)
    with pytest.raises(ValueError, match="pass a frame with the columns 'bytes'"):
        detector.predict(frame.values)


def test_an_order_of_other_columns_is_damage(folder, tmp_path):
    with pytest.raises(ModelError, match="its columns are not its features"):
        BiGANDetector.load(with_columns_stated(folder, tmp_path / "model", ["bytes"]))
