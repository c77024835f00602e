"""The payload network as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from bartizan.estimators.settings import choose, draw_seed
from bartizan.learn.web.evaluate import check_rows
from bartizan.learn.web.presets import PRESETS
from bartizan.learn.web.rows import ANY_ATTACK, BENIGN, as_rows
from bartizan.learn.web.train import train
from bartizan.native.records import Array
from bartizan.web.detector import Detector
from bartizan.web.detector.model import Sensitivity
from bartizan.web.payload.inputs import Form, to_bytes


class GCNClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify texts as benign or as attacks, with the graph network of `bartizan train`.

    X is a sequence or single column of `str` or `bytes`. y holds 0 and 1, or `benign` and any of
    a class such as `xss`, and `attack`.

    Parameters
    ----------
    form : {"value", "url", "request"}, default="value"
    preset : {"default", "paper"}, default="default"
    sensitivity : {"low", "default", "high"}, default="default"
    steps : int, default=None
        Training steps; by default, as many as the size of the data asks for.
    random_state : int or RandomState, default=None

    Attributes
    ----------
    classes_ : ndarray
    model_ : Model
        `Detector(model_)` gives findings and evidence, and `model_.save(folder)` stores it.
    """

    def __init__(
        self,
        *,
        form: Form = "value",
        preset: str = "default",
        sensitivity: Sensitivity = "default",
        steps: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.form = form
        self.preset = preset
        self.sensitivity = sensitivity
        self.steps = steps
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        choose("preset", self.preset, PRESETS)
        texts, y = _texts(X), column_or_1d(y)
        check_consistent_length(texts, y)
        check_classification_targets(y)
        classes, indices = np.unique(y, return_inverse=True)
        names = pl.Series([str(name).removesuffix(".0") for name in classes])
        table = pl.DataFrame({"text": texts, "label": names.gather(indices), "form": self.form})
        rows = as_rows(table, "y")
        self.model_, _ = train(rows, self.preset, draw_seed(self.random_state), self.steps)
        self.classes_ = classes
        self._labels = rows["label"].gather(np.unique(indices, return_index=True)[1]).to_numpy()
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, with the shape (rows, classes).

        The odds of an attack are scaled to be even at the threshold, so that `predict` picks the
        likeliest class. They all go to the class that the network names.

        Raises:
            ValueError: If a text is past the limits of inspection and shows no attack.
        """
        check_is_fitted(self)
        detector = Detector(self.model_, sensitivity=self.sensitivity)
        checked = check_rows(detector, pl.DataFrame({"text": _texts(X), "form": self.form}))
        if len(unread := (~checked["complete"] & ~checked["flagged"]).arg_true()):
            raise ValueError(f"row {unread[0]} of X is too large or deep to be read in full")
        attack = expit(checked["logit"].to_numpy().astype(float) - detector.logit_threshold)
        named = checked["named"].to_numpy()[:, None] == self._labels
        # A class that y lacks goes to `attack`, or else to the first class of attack that it has.
        is_benign = self._labels == BENIGN
        named[~named.any(axis=1), np.argmax(2 * (self._labels == ANY_ATTACK) + ~is_benign)] = True
        chances: Array = named * attack[:, None]
        chances[:, is_benign.argmax()] = 1 - attack
        return chances

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        classes: Array = self.classes_[likeliest]
        return classes


def _texts(X: Any) -> pl.Series:
    cells = np.asarray(X, object)
    if cells.shape[1:] not in ((), (1,)) or not cells.ndim or not cells.size:
        raise ValueError(f"X must be a sequence or one column of texts, not of shape {cells.shape}")
    return pl.Series([to_bytes(text).decode("utf-8", "replace") for text in cells.ravel()])
