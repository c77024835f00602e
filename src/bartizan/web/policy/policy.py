"""The policy: the settings of the guards and of `scan`, from arguments or a TOML file."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

import msgspec

from bartizan.errors import InputError
from bartizan.web.detector import Detector
from bartizan.web.detector.model import SHIPPED, Model, Sensitivity
from bartizan.web.payload.fields import MAX_DEPTH, MAX_FIELDS, MAX_INPUT
from bartizan.web.payload.secrets import SECRET_NAMES
from bartizan.web.payload.weights import ATTACKS, Attack
from bartizan.web.policy.exclusions import Exclusion, plain_path
from bartizan.web.policy.proxies import TrustedProxies

Mode: TypeAlias = Literal["block", "monitor"]

_CHOICES = {"mode": get_args(Mode), "sensitivity": get_args(Sensitivity), "classes": ATTACKS}
_MIB = 1 << 20
_ROOM_FOR_HEADERS, _SPOOL_BUDGET = _MIB, 512 * _MIB
_trusted_proxies = lru_cache(maxsize=16)(TrustedProxies)


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What to inspect, what to block, and within which limits.

    Make one with `Policy.read`, which checks the settings. docs/policy.md describes each.
    """

    mode: Mode = "block"
    model: str | None = None
    sensitivity: Sensitivity = "default"
    classes: Annotated[tuple[Attack, ...], msgspec.Meta(min_length=1)] = ATTACKS
    secrets: tuple[str, ...] = ()
    exclude: tuple[Exclusion, ...] = ()
    max_text: Annotated[int, msgspec.Meta(ge=1, le=MAX_INPUT - _ROOM_FOR_HEADERS)] = 16 * _MIB
    max_upload: Annotated[int, msgspec.Meta(ge=1)] = 100 * _MIB
    max_spool: Annotated[int, msgspec.Meta(ge=1)] | None = None
    body_timeout: Annotated[float, msgspec.Meta(gt=0)] = 20
    max_depth: Annotated[int, msgspec.Meta(ge=8, le=MAX_DEPTH - 1)] = 64
    max_fields: Annotated[int, msgspec.Meta(ge=1, le=MAX_FIELDS)] = 4_000_000
    trusted_proxies: tuple[str, ...] = ()
    accept_uninspected_bodies: bool = False

    def __post_init__(self) -> None:
        _trusted_proxies(tuple(self.trusted_proxies))  # refuses what is no network

    @classmethod
    def read(cls, config: str | PathLike[str] | None = None, **settings: Any) -> Self:
        """Read and check a policy. `settings` override those in the TOML file `config`.

        Raises `InputError` if the file cannot be read, or if a key or value is wrong.
        """
        stated = _read_file(Path(config)) if config is not None else {}
        try:
            stated |= msgspec.to_builtins(settings, enc_hook=fspath)
            _check_spelling(stated, cls)
            _check_exclusions(stated.get("exclude", ()))
            return msgspec.convert(stated, cls)
        except (msgspec.ValidationError, TypeError, ValueError) as error:
            raise InputError(f"{config or 'the policy'}: {error}") from error

    @property
    def proxies(self) -> TrustedProxies:
        return _trusted_proxies(tuple(self.trusted_proxies))

    @property
    def spool_budget(self) -> int:
        return self.max_spool or max(_SPOOL_BUDGET, 2 * self.max_upload)

    def open_detector(self, model: Model | None = None) -> Detector:
        return Detector(
            model or Model.load(Path(self.model or SHIPPED)),
            sensitivity=self.sensitivity,
            secret_names=(*SECRET_NAMES, *self.secrets),
            classes=self.classes,
        )

    def exclusions(self, method: str, path: str) -> list[Exclusion]:
        """The exclusions that apply to a request. `path` is as the client sent it."""
        plain = plain_path(path) if self.exclude else None
        return [exclusion for exclusion in self.exclude if exclusion.applies(method, plain)]


def _read_file(path: Path) -> dict[str, Any]:
    try:
        stated = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from error
    if isinstance(stated.get("model"), str):  # relative to the file, not to the working folder
        stated["model"] = str(path.parent.absolute() / Path(stated["model"]).expanduser())
    return stated


def _check_spelling(stated: Mapping[str, Any], record: type[msgspec.Struct]) -> None:
    """Refuse an unknown key or choice with a hint at the right one, which msgspec does not give."""
    known = record.__struct_fields__
    for key, value in stated.items():
        if key not in known:
            hints = (f"; did you mean {one!r}?" for one in get_close_matches(key.lower(), known, 1))
            raise ValueError(f"unknown key {key!r}{''.join(hints)}")
        for item in value if isinstance(value, list | tuple) else [value]:
            if key in _CHOICES and item not in _CHOICES[key]:
                choices = ", ".join(_CHOICES[key])
                raise ValueError(f"{key} cannot be {item!r}; choose from {choices}")


def _check_exclusions(stated: object) -> None:
    if not isinstance(stated, list | tuple) or not all(isinstance(one, dict) for one in stated):
        raise ValueError("exclude is a list of tables: start each with [[exclude]]")
    for exclusion in stated:
        _check_spelling(exclusion, Exclusion)
