"""The classical detectors that the paper compares with, on hand-made features."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from sklearn import ensemble, feature_selection, linear_model, naive_bayes, neighbors, svm, tree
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
    text = pl.col("text")
    patterns = [*map(re.escape, _CHARACTERS), *_WORDS.split(), *_LINKS]
    counts = (text.str.count_matches(pattern).alias(pattern) for pattern in patterns)
    frame = generalise(texts).to_frame("text").select(text.str.len_chars(), *counts)
    return frame.to_numpy().astype(np.float32)


def scaled(classifier: Any) -> Any:
    return make_pipeline(FunctionTransformer(np.log1p), StandardScaler(), classifier)


def _selecting_gbdt(seed: int) -> Any:
    gain = partial(feature_selection.mutual_info_classif, discrete_features=True)
    judge = ensemble.GradientBoostingClassifier(
        n_estimators=20, learning_rate=0.3, random_state=seed
    )
    return make_pipeline(
        feature_selection.SelectKBest(gain, k=_MOST_INFORMATIVE),
        feature_selection.SequentialFeatureSelector(
            judge, n_features_to_select=_SELECTED, direction="backward", cv=2
        ),
        ensemble.GradientBoostingClassifier(random_state=seed),
    )


@dataclass(frozen=True)
class Baseline:
    build: Callable[[int], Any]  # from a seed
    is_slow: bool = False


BASELINES = {
    "SVM": Baseline(lambda _: scaled(svm.SVC()), is_slow=True),
    "Decision tree": Baseline(lambda seed: tree.DecisionTreeClassifier(random_state=seed)),
    "Logistic regression": Baseline(
        lambda _: scaled(linear_model.LogisticRegression(max_iter=500))
    ),
    "kNN": Baseline(lambda _: scaled(neighbors.KNeighborsClassifier()), is_slow=True),
    "Random forest": Baseline(lambda seed: ensemble.RandomForestClassifier(random_state=seed)),
    "Naive Bayes": Baseline(lambda _: naive_bayes.GaussianNB()),
    "AdaBoost": Baseline(lambda seed: ensemble.AdaBoostClassifier(random_state=seed)),
    "GBDT, IG and SBS": Baseline(_selecting_gbdt, is_slow=True),
}
