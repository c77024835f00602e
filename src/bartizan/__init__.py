"""Find attacks on web services with small learned models."""

from typing import TYPE_CHECKING

from bartizan.errors import BartizanError, InputError, ModelError

if TYPE_CHECKING:
    from bartizan.detector import Detector, Finding, Verdict

__version__ = "0.1.0"
__all__ = ["BartizanError", "Detector", "Finding", "InputError", "ModelError", "Verdict"]


def __getattr__(name: str) -> object:
    # Numba takes a third of a second to import, which `bartizan --help` should not pay.
    if name in __all__:
        from bartizan import detector

        return getattr(detector, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
