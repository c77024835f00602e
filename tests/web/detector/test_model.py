import json
import shutil
from pathlib import Path

import pytest
import safetensors.numpy
from msgspec.structs import replace

from bartizan import Detector, ModelError
from bartizan.files import models
from bartizan.web.detector.model import SHIPPED, Card, Model, Thresholds


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "model")


def edit_card(folder, **changes):
    card = folder / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | changes))


def test_a_saved_model_gives_the_same_verdicts(detector, tmp_path):
    detector.model.save(tmp_path / "a" / "b")
    assert Detector.load(tmp_path / "a" / "b").check_value("1 or 1=1") == detector.check_value(
        "1 or 1=1"
    )


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "model.json: No such file"),
        (lambda folder: (folder / "model.json").write_text("{"), "damaged: model.json"),
        (lambda folder: next(folder.glob("*.safetensors")).unlink(), "safetensors: No such file"),
        (lambda folder: next(folder.glob("*.safetensors")).write_bytes(b"x"), "checksum"),
        (lambda folder: edit_card(folder, format_version=99), "upgrade Bartizan"),
        (lambda folder: edit_card(folder, kind="other"), "of kind 'other'"),
        (lambda folder: edit_card(folder, files={"weights.safetensors": "../a"}), "does not list"),
        (lambda folder: edit_card(folder, thresholds={"low": 2}), r"thresholds\.low"),
    ],
)
def test_damage_is_named(folder, damage, cause):
    damage(folder)
    with pytest.raises(ModelError, match=cause):
        Detector.load(folder)


def test_wrong_shapes_never_reach_the_kernel(detector, folder):
    tensors = vars(detector.model.tensors) | {"grams": detector.model.tensors.grams[:5]}
    files = {"weights.safetensors": safetensors.numpy.save(tensors)}
    models.write_model(folder, "payload-gcn", detector.model.card, files)
    with pytest.raises(ModelError, match=r"grams has shape \(5, 32\)"):
        Detector.load(folder)
    assert len(list(folder.iterdir())) == 2  # the earlier weights are gone


def test_a_model_stores_a_column_for_each_class_that_it_names(detector, tmp_path):
    card = detector.model.card
    settings = replace(card.settings, attacks=("probe", "sqli"))
    Model(replace(card, settings=settings), detector.model.tensors).save(tmp_path)
    stored = safetensors.numpy.load(models.read_file(tmp_path, "weights.safetensors"))
    assert stored["second_bias"].shape == (2,)
    found = Detector.load(tmp_path).check_urls(["/.env", "/?a=1'+or+1=1--", "/?a=<svg/onload=f()>"])
    assert found["attack"].to_list() == ["probe", "sqli", None]


def test_an_interrupted_write_leaves_the_folder_as_it_was(detector, folder, monkeypatch):
    rename = Path.replace

    def interrupt_the_card(draft, target):
        if target.name == "model.json":
            raise KeyboardInterrupt
        return rename(draft, target)

    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    card = Card(detector.model.card.settings, Thresholds(0.5, 0.5, 0.5))
    monkeypatch.setattr(Path, "replace", interrupt_the_card)
    for target in (folder, folder.parent / "new"):
        with pytest.raises(KeyboardInterrupt):
            models.write_model(target, "payload-gcn", card, {"weights.safetensors": b"other"})
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert list(folder.parent.iterdir()) == [folder]
    assert Model.load(folder).card == detector.model.card


def test_another_programs_model_is_not_overwritten(tmp_path):
    (tmp_path / "model.json").write_text('{"layers": 3}')
    with pytest.raises(ModelError, match="not a Bartizan model"):
        models.check_writable(tmp_path)
