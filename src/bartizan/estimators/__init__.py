"""Thin faces for scikit-learn, imbalanced-learn and PyOD. They need the `train` extra."""

from bartizan.estimators.detectors import BiGANDetector, PyODBiGAN
from bartizan.estimators.oversampler import WGANOverSampler

__all__ = ["BiGANDetector", "PyODBiGAN", "WGANOverSampler"]
