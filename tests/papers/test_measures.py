import numpy as np
import pytest
from sklearn import metrics

from bartizan.papers.measures import rates


def test_weighted_rates_equal_those_of_scikit_learn():
    flagged, is_attack = np.random.default_rng(0).random((2, 500)) < 0.3
    scorers = {
        "Accuracy": metrics.accuracy_score,
        "Precision": metrics.precision_score,
        "Recall": metrics.recall_score,
        "F1": metrics.f1_score,
        "Balanced accuracy": metrics.balanced_accuracy_score,
    }
    weights = np.where(is_attack, 1, 27.5)
    expected = {
        name: 100 * score(is_attack, flagged, sample_weight=weights)
        for name, score in scorers.items()
    }
    assert rates(flagged, is_attack, list(scorers), 27.5) == pytest.approx(expected)


def test_misses_and_false_alarms():
    flagged, is_attack = np.array([[1, 0, 0, 0, 1, 0], [1, 1, 1, 1, 0, 0]], bool)
    assert rates(flagged, is_attack, ["FNR", "FPR"]) == {"FNR": 75, "FPR": 50}
