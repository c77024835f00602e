import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from bartizan import Detector, InputError
from bartizan.learn.web.crossval import cross_validate
from bartizan.learn.web.generate import generate_rows
from bartizan.learn.web.presets import PRESETS
from bartizan.learn.web.rows import as_rows
from bartizan.learn.web.train import hold_out, train
from bartizan.learn.web.trainer import Trainer
from bartizan.web.payload.weights import ATTACKS

SMALL = replace(PRESETS["default"], epochs=3, generated=0.1, min_generated=0)


@pytest.fixture(scope="module")
def rows():
    return generate_rows(7500, seed=1)


def test_train_then_evaluate_on_new_rows(bartizan, rows, tmp_path):
    rows.write_csv(tmp_path / "train.csv")
    generate_rows(2000, seed=2).write_ndjson(tmp_path / "fresh.jsonl")
    trained = bartizan("train", tmp_path / "train.csv", "--out", tmp_path / "model")
    assert trained.returncode == 0, trained.stderr
    assert "False alarms" in trained.stdout

    done = bartizan("evaluate", tmp_path / "fresh.jsonl", "--model", tmp_path / "model", "--json")
    evaluation = json.loads(done.stdout)
    assert list(evaluation["recall"]) == list(ATTACKS)
    assert all(rate["flagged"] > 0.8 * rate["rows"] for rate in evaluation["recall"].values())
    benign = evaluation["sources"]["fresh"]["benign"]
    assert benign["flagged"] < 0.01 * benign["rows"]


def test_the_paper_preset_learns_xss_only(urls):
    model, validation = train(pl.concat(urls(3000)), "paper")
    assert model.tensors.first_weights.shape[::2] == (300, 20)
    assert not model.tensors.first_weights[:, :-1].any()  # PMI edges, and no others
    assert list(validation.recall) == ["xss"]
    assert validation.recall["xss"].share > 0.9
    assert validation.false_alarms.share < 0.02


def test_a_seed_fixes_the_model(rows):
    first, again, other = (Trainer(SMALL, seed, steps=50).fit(rows).tensors for seed in (3, 3, 4))
    np.testing.assert_array_equal(first.second_weights, again.second_weights)
    assert not np.array_equal(first.second_weights, other.second_weights)


def test_cross_validation_quotes_sealed_rows_and_shows_only_the_others(rows):
    rows = rows.with_columns(origin=(pl.int_range(pl.len()) % 4).cast(pl.String))
    validation = cross_validate(rows, 2, Trainer(SMALL, steps=300))
    checked, evaluation = validation.check(), validation.evaluate()
    assert checked.height == rows.height
    assert evaluation.false_alarms.rows == checked.filter("sealed", label="benign").height
    assert evaluation.means["xss"].share > 0.5
    assert evaluation.false_alarms.share < 0.02
    sealed = set(checked.filter("sealed")["text"])
    assert {mistake.text for mistake in validation.mistakes("default", 1000)}.isdisjoint(sealed)
    assert len(validation.mistakes("default", 1000)) > 10


def test_attacks_that_are_labelled_benign_are_not_learned_as_such(rows):
    strays = [
        "-7' union all select version(),2,3 from information_schema.tables-- zq",
        '"><script>alert(document.cookie)</script>zq',
        "zq/../../../../../etc/passwd",
    ]
    recorded = as_rows(pl.DataFrame({"text": [*strays, "7 or 1=1"], "label": "benign"}), "log")
    trainer = Trainer(replace(SMALL, min_generated=6000, epochs=6), steps=600)
    detector = Detector(trainer.fit(pl.concat([rows, recorded])))
    # A network that believes their labels scores each of them under 0.05.
    assert detector.check_values(strays)["score"].median() > 0.9
    # It equals a generated attack but for its digits, so it is never trained on as benign.
    assert detector.check_value("7 or 1=1").score > 0.7


def test_one_origin_cannot_be_cross_validated(bartizan, rows, tmp_path):
    rows.write_csv(tmp_path / "only.csv")
    done = bartizan("evaluate", tmp_path / "only.csv", "--folds", 2)
    assert (done.returncode, "give more files, or a column `origin`" in done.stderr) == (2, True)


def test_copies_do_not_cross_into_validation(rows):
    copies = rows.with_columns(
        text=rows["text"].str.replace_all("[0-9]", "77").str.replace_all("a", "A")
    )
    for part, copied in zip(hold_out(rows, 0), hold_out(copies, 0), strict=True):
        assert part["label"].equals(copied["label"])
        assert part.height > 300


def test_one_kind_of_row_is_not_enough(rows):
    with pytest.raises(InputError, match="and 0"):
        train(rows.filter(label="benign"))
