"""The two kinds of model that score flows: a baseline and a classifier."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from bartizan.files.models import read_kind
from bartizan.tabular.baseline import KIND, Baseline

if TYPE_CHECKING:
    from bartizan.tabular.classifier import Classifier

FlowModel: TypeAlias = "Baseline | Classifier"


def load_model(folder: Path) -> FlowModel:
    """Open a model of either kind. XGBoost, which is optional, is imported only if needed."""
    if read_kind(folder) == KIND:
        return Baseline.load(folder)
    from bartizan.tabular.classifier import Classifier

    return Classifier.load(folder)
