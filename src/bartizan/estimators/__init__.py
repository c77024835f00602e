"""Thin faces for scikit-learn and imbalanced-learn. They need the `train` extra."""

from bartizan.estimators.oversampler import WGANOverSampler

__all__ = ["WGANOverSampler"]
