"""A stored model and the payload kernels, behind one class."""

from bartizan.detector.detector import Detector
from bartizan.payload.verdict import Finding, Verdict

__all__ = ["Detector", "Finding", "Verdict"]
