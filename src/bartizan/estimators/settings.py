"""The parameters that the estimators share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from sklearn.utils import check_random_state

_Choice = TypeVar("_Choice")


def choose(name: str, given: str, choices: Mapping[str, _Choice]) -> _Choice:
    """Look up the value of the parameter `name`, or raise an error that lists the choices."""
    if given not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}, not {given!r}")
    return choices[given]


def choose_preset(presets: Mapping[str, _Choice], name: str, steps: int | None) -> _Choice:
    preset = choose("preset", name, presets)
    if steps is not None and steps < 1:
        raise ValueError(f"steps must be at least 1, not {steps!r}")
    return replace(preset, steps=steps) if steps else preset  # type: ignore[type-var]


def draw_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))
