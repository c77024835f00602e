"""The policy: the settings of the guards and of `scan`, from arguments or a TOML file."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Self, get_args

import msgspec

from bartizan.errors import InputError
from bartizan.web.detector import Detector
from bartizan.web.detector.model import SHIPPED, Model, Sensitivity
from bartizan.web.payload.secrets import SECRET_NAMES
from bartizan.web.payload.weights import ATTACKS, Attack
from bartizan.web.policy.deny import Deny
from bartizan.web.policy.exclusions import Exclusion
from bartizan.web.policy.proxies import TrustedProxies
from bartizan.web.policy.routes import (
    Depth,
    FieldCount,
    Mode,
    Route,
    Seconds,
    Size,
    TextSize,
    stricter,
)
from bartizan.web.policy.scope import Facts, Scope

_TABLES: dict[str, type[Scope]] = {"exclude": Exclusion, "route": Route, "deny": Deny}
_CHOICES = {"mode": get_args(Mode), "sensitivity": get_args(Sensitivity), "classes": ATTACKS}
_MIB = 1 << 20
_SPOOL_BUDGET = 512 * _MIB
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
    route: tuple[Route, ...] = ()
    deny: tuple[Deny, ...] = ()
    ban_list: Annotated[str, msgspec.Meta(min_length=1)] | None = None
    max_text: TextSize = 16 * _MIB
    max_upload: Size = 100 * _MIB
    max_spool: Size | None = None
    body_timeout: Seconds = 20
    max_depth: Depth = 64
    max_fields: FieldCount = 4_000_000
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
            _check_tables(stated)
            return msgspec.convert(stated, cls)
        except (msgspec.ValidationError, TypeError, ValueError) as error:
            raise InputError(f"{config or 'the policy'}: {error}") from error

    @property
    def proxies(self) -> TrustedProxies:
        return _trusted_proxies(tuple(self.trusted_proxies))

    @property
    def spool_budget(self) -> int:
        uploads = self.max_upload, *(route.max_upload or 0 for route in self.route)
        return self.max_spool or max(_SPOOL_BUDGET, 2 * max(uploads))

    def open_detector(self, model: Model | None = None) -> Detector:
        return Detector(
            model or Model.load(Path(self.model or SHIPPED)),
            sensitivity=self.sensitivity,
            secret_names=(*SECRET_NAMES, *self.secrets),
            classes=self.classes,
        )

    def exclusions(self, method: str, path: str) -> list[Exclusion]:
        """The exclusions that apply on any host, to any client. `path` is as it was sent."""
        return self.exclusions_for(Facts(method, path))

    def exclusions_for(self, facts: Facts) -> list[Exclusion]:
        return [exclusion for exclusion in self.exclude if exclusion.surely_matches(facts)]

    def skips(self, facts: Facts) -> bool:
        """Whether an exclusion covers all of a request."""
        return any(one.is_total and one.surely_matches(facts) for one in self.exclude)

    def denial(self, facts: Facts) -> Deny | None:
        """The first rule that refuses a request whatever its fields hold."""
        return next((rule for rule in self.deny if not rule.text and rule.may_match(facts)), None)

    def denied_texts(self, facts: Facts) -> list[Deny]:
        return [rule for rule in self.deny if rule.text and rule.may_match(facts)]

    def routed(self, facts: Facts) -> Self:
        """The policy for one request. Each setting is that of the first route to state it.

        A route that only may match can make a setting stricter, but not looser.
        """
        settings: dict[str, Any] = {}
        for route in reversed(self.route):
            if route.surely_matches(facts):
                settings |= route.settings
            elif route.may_match(facts):
                for key, value in route.settings.items():
                    settings[key] = stricter(value, settings.get(key, getattr(self, key)))
        return msgspec.structs.replace(self, **settings) if settings else self


def _read_file(path: Path) -> dict[str, Any]:
    try:
        stated = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from error
    for key in ("model", "ban_list"):  # relative to the file, not to the working folder
        if stated.get(key) and isinstance(stated[key], str):
            stated[key] = str(path.parent.absolute() / Path(stated[key]).expanduser())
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


def _check_tables(stated: Mapping[str, Any]) -> None:
    for key, record in _TABLES.items():
        tables = stated.get(key, ())
        if not isinstance(tables, list | tuple) or not all(isinstance(one, dict) for one in tables):
            raise ValueError(f"{key} is a list of tables: start each with [[{key}]]")
        for table in tables:
            _check_spelling(table, record)
