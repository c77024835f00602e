import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from bartizan.estimators import GCNClassifier
from bartizan.learn.web.generate import generate_rows
from bartizan.web.payload.fields import MAX_INPUT
from bartizan.web.payload.weights import ATTACKS


@pytest.fixture(scope="module")
def fitted():
    rows = generate_rows(1500, seed=5)
    return GCNClassifier(random_state=0).fit(rows["text"], rows["label"])


def test_it_names_the_class_of_new_rows(fitted):
    fresh = generate_rows(1000, seed=6)
    chances = fitted.predict_proba(fresh.select("text"))
    assert fitted.classes_.tolist() == sorted(["benign", *ATTACKS])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert pickle.loads(pickle.dumps(fitted)).score(fresh["text"], fresh["label"]) > 0.85


def test_labels_may_be_0_and_1():
    rows = generate_rows(600, seed=5)
    model = GCNClassifier(steps=100, random_state=0).fit(
        rows["text"], (rows["label"] != "benign").cast(int)
    )
    assert model.predict(["hello", b"<script>alert(1)</script>"]).tolist() == [0, 1]


def test_misuse_is_named(fitted):
    with pytest.raises(NotFittedError):
        clone(fitted).predict(["a"])
    with pytest.raises(ValueError, match="one column of texts"):
        fitted.predict([["a", "b"]])
    with pytest.raises(ValueError, match="row 1 of X is too large"):
        fitted.predict(["a", "a" * (MAX_INPUT + 1)])
    with pytest.raises(ValueError, match="label 'spam'"):
        clone(fitted).fit(["a", "b"], ["spam", "benign"])
