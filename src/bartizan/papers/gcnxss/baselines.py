"""The classical detectors that the paper compares with, on hand-made features."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from sklearn import ensemble, feature_selection, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from bartizan.native.records import Array
from bartizan.papers.gcnxss.urls import generalise

# The paper names four families, length, characters, words and links, but not their members.
_CHARACTERS = "<>'\"/\\()=;&#%:`{["
_WORDS = """
    script alert prompt confirm eval javascript document cookie window location onerror onload
    onmouseover onfocus onclick iframe img svg src href style expression fromcharcode
"""
_LINKS = (r"https?://", r"//[\w-]+\.\w", r"www\.")
_MOST_INFORMATIVE, _SELECTED = 16, 12


def features(texts: pl.Series) -> Array:
    """Each text's length, and its counts of suspicious characters, words and links."""
    text = pl.col("text")
    patterns = [*map(re.escape, _CHARACTERS), *_WORDS.split(), *_LINKS]
    counts = (text.str.count_matches(pattern).alias(pattern) for pattern in patterns)
    frame = generalise(texts).to_frame("text").select(text.str.len_chars(), *counts)
    return frame.to_numpy().astype(np.float32)


def _with_scaling(classifier: Any) -> Any:
    return make_pipeline(FunctionTransformer(np.log1p), StandardScaler(), classifier)


def _selecting_gbdt(seed: int) -> Any:
    gain = partial(feature_selection.mutual_info_classif, discrete_features=True)
    small_gbdt = GradientBoostingClassifier(n_estimators=20, learning_rate=0.3, random_state=seed)
    return make_pipeline(
        feature_selection.SelectKBest(gain, k=_MOST_INFORMATIVE),
        feature_selection.SequentialFeatureSelector(
            small_gbdt, n_features_to_select=_SELECTED, direction="backward", cv=2
        ),
        GradientBoostingClassifier(random_state=seed),
    )


# Each makes an untrained classifier from a seed.
BASELINES: dict[str, Callable[[int], Any]] = {
    "SVM": lambda _: _with_scaling(svm.SVC()),
    "Decision tree": lambda seed: tree.DecisionTreeClassifier(random_state=seed),
    "Logistic regression": lambda _: _with_scaling(linear_model.LogisticRegression(max_iter=500)),
    "kNN": lambda _: _with_scaling(neighbors.KNeighborsClassifier()),
    "Random forest": lambda seed: ensemble.RandomForestClassifier(random_state=seed),
    "Naive Bayes": lambda _: naive_bayes.GaussianNB(),
    "AdaBoost": lambda seed: ensemble.AdaBoostClassifier(random_state=seed),
    "GBDT, IG and SBS": _selecting_gbdt,
}
SLOW = {"SVM", "kNN", "GBDT, IG and SBS"}  # these learn from a sample of the rows
