"""Find attacks on web services with small learned models."""

from importlib import import_module
from typing import TYPE_CHECKING

from bartizan.errors import BartizanError, InputError, ModelError, OutputError

if TYPE_CHECKING:
    from bartizan.flows.capture.extract import extract_flows
    from bartizan.web.detector import Detector, Finding, Verdict

__version__ = "0.1.0"
__all__ = [
    "BartizanError",
    "Detector",
    "Finding",
    "InputError",
    "ModelError",
    "OutputError",
    "Verdict",
    "extract_flows",
]


def __getattr__(name: str) -> object:
    # NumPy and the kernels take a while to import, which `bartizan --help` should not pay.
    if name in __all__:
        module = "flows.capture.extract" if name == "extract_flows" else "web.detector"
        return getattr(import_module(f"bartizan.{module}"), name)
    if name in ("asgi", "wsgi"):
        return import_module(f"bartizan.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
