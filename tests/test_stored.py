"""Models and policies that users stored open, and give the results that they gave then.

Each folder of tests/stored was written by the release that brought its format, and is never edited.
A new format gets a new folder, with the same inputs and results:

- `payload*/`: payload models. `scores.csv` has a column of `check_urls` scores for each.
- `payload*.jsonl`: `scan access.log --config policy.toml --model M --json`, if M gave alerts.
- Any other model, and its `.jsonl`: `flows detect M flows.csv --json`.
"""

import json
from pathlib import Path

import polars as pl
import pytest

from bartizan import Detector
from bartizan.estimators import BiGANDetector
from bartizan.files import models
from bartizan.web.policy.policy import Policy

STORED = Path(__file__).parent / "stored"
FORMATS = sorted(STORED.glob("format-*"))
MODELS = sorted(card.parent for card in STORED.glob("format-*/*/model.json"))
PAYLOAD_MODELS = [model for model in MODELS if model.name.startswith("payload")]
FLOW_MODELS = [model for model in MODELS if model not in PAYLOAD_MODELS]


def each(name, folders):
    return pytest.mark.parametrize(
        name, folders, ids=[folder.relative_to(STORED).as_posix() for folder in folders]
    )


def stored_alerts(model):
    results = model.with_suffix(".jsonl")
    return list(map(json.loads, results.read_text().splitlines())) if results.exists() else []


def assert_keeps(found, stored, place="alerts"):
    """All that was stored is still there. An alert may gain keys, and CPUs round differently."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert key in found, f"{place}.{key}"
            assert_keeps(found[key], value, f"{place}.{key}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), place
        for index, value in enumerate(stored):
            assert_keeps(found[index], value, f"{place}[{index}]")
    elif isinstance(stored, float):
        assert found == pytest.approx(stored, rel=2e-4, abs=2e-4), place
    elif not place.endswith("observer.version"):
        assert found == stored, place


def test_the_present_format_is_stored():
    assert STORED / f"format-{models.FORMAT_VERSION}" in FORMATS


@each("model", PAYLOAD_MODELS)
def test_a_payload_model_gives_its_scores(model):
    stored = pl.read_csv(model.parent / "scores.csv")
    scores = Detector.load(model).check_urls(stored["url"])["score"]
    assert scores.to_list() == pytest.approx(stored[model.name].to_list(), rel=1e-4, abs=1e-6)


@each("model", PAYLOAD_MODELS)
def test_a_payload_model_gives_its_alerts(bartizan, model):
    arguments = "access.log", "--config", "policy.toml", "--model", model.name, "--json"
    done = bartizan("scan", *arguments, cwd=model.parent)
    assert done.returncode == 0, done.stderr
    assert_keeps(list(map(json.loads, done.stdout.splitlines())), stored_alerts(model))


@each("model", FLOW_MODELS)
def test_a_flow_model_gives_its_alerts(bartizan, model):
    done = bartizan("flows", "detect", model.name, "flows.csv", "--json", cwd=model.parent)
    assert done.returncode == 0, done.stderr
    stored = stored_alerts(model)
    for alert in stored:
        del alert["@timestamp"]  # the table has no times, so this is the time of the run
    assert_keeps(list(map(json.loads, done.stdout.splitlines())), stored)


@each("folder", FORMATS)
def test_a_baseline_flags_the_same_rows_in_python(folder):
    detector, table = BiGANDetector.load(folder / "baseline"), pl.read_csv(folder / "flows.csv")
    stored = [alert["bartizan"] for alert in stored_alerts(folder / "baseline")]
    flagged = detector.predict(table) == -1
    assert (flagged.nonzero()[0] + 1).tolist() == [alert["row"] for alert in stored]
    scores = -detector.score_samples(table)[flagged]
    assert_keeps(scores.tolist(), [alert["score"] for alert in stored])


@each("folder", FORMATS)
def test_a_policy_keeps_its_settings(folder):
    policy = Policy.read(folder / "policy.toml")
    assert (policy.mode, policy.trusted_proxies) == ("block", ("127.0.0.1", "::1"))
    (exclusion,) = policy.exclude
    assert (exclusion.path, exclusion.methods) == ("/articles/*", ("POST",))
    assert (exclusion.field, exclusion.classes) == ("body.html", ("xss",))
    assert policy.exclusions("POST", "/articles/7") == [exclusion]
    assert policy.exclusions("GET", "/articles/7") == policy.exclusions("POST", "/login") == []
