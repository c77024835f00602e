"""Set up the numerical libraries for a process that does nothing but train."""

import os

_FOR_ANY_PRESET = {
    # Idle threads of XGBoost would spin for milliseconds, and starve the busy ones.
    "GOMP_SPINCOUNT": "1000",
    # On some Intel processors, XLA logs a false error when it loads code that it compiled there.
    "TF_CPP_MIN_LOG_LEVEL": "3",
}
# These networks are so small that handing work to another thread costs more than doing it.
_FOR_DEFAULT_PRESET = {"PJRT_NPROC": "1"}


def prepare_libraries(preset: str) -> None:
    """Call this before NumPy, JAX and XGBoost are imported. The user's own settings stand."""
    settings = _FOR_ANY_PRESET | (_FOR_DEFAULT_PRESET if preset == "default" else {})
    for name, value in settings.items():
        os.environ.setdefault(name, value)
