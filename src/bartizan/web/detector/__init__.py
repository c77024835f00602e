"""A stored model and the payload kernels, behind one class."""

from bartizan.alerts.verdict import Finding, Verdict
from bartizan.web.detector.detector import Detector

__all__ = ["Detector", "Finding", "Verdict"]
