"""What a guard does, from arguments or a TOML file."""

import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from ipaddress import ip_network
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

Mode: TypeAlias = Literal["block", "monitor"]

_CHOICES = {"mode": get_args(Mode), "sensitivity": get_args(Sensitivity), "classes": ATTACKS}
_MIB = 1 << 20
_ROOM_FOR_HEADERS, _SPOOL_BUDGET = _MIB, 512 * _MIB


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/policy.md describes each setting. `Policy.read` checks them."""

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
        for proxy in self.trusted_proxies:
            ip_network(proxy, strict=False)

    @classmethod
    def read(cls, config: str | PathLike[str] | None = None, **settings: Any) -> Self:
        """Settings given here take the place of those in the file `config`.

        Raises:
            InputError: If the file cannot be read, or a key or value is wrong.
        """
        stated = _read_file(Path(config)) if config is not None else {}
        try:
            stated |= msgspec.to_builtins(settings, enc_hook=fspath)
            _refuse_unknown(stated, cls)
            _check_exclusions(stated.get("exclude", ()))
            return msgspec.convert(stated, cls)
        except (msgspec.ValidationError, TypeError, ValueError) as error:
            raise InputError(f"{config or 'the policy'}: {_with_choices(str(error))}") from error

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
        """Those that apply to a request. `path` is as the client sent it."""
        plain = plain_path(path) if self.exclude else None
        return [exclusion for exclusion in self.exclude if exclusion.applies(method, plain)]


def _read_file(path: Path) -> dict[str, Any]:
    try:
        stated = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from error
    if isinstance(stated.get("model"), str):  # a service's working folder is rarely the file's
        stated["model"] = str(path.parent.absolute() / Path(stated["model"]).expanduser())
    return stated


def _check_exclusions(stated: object) -> None:
    if not isinstance(stated, list | tuple) or not all(isinstance(one, dict) for one in stated):
        raise ValueError("exclude is a list of tables: start each with [[exclude]]")
    for exclusion in stated:
        _refuse_unknown(exclusion, Exclusion)


def _with_choices(cause: str) -> str:
    if found := re.fullmatch(r"Invalid enum value (.*) - at `.*\.(\w+)[^.]*`", cause):
        return f"{found[2]} cannot be {found[1]}; choose from {', '.join(_CHOICES[found[2]])}"
    return cause.replace("`$.", "`")


def _refuse_unknown(stated: Mapping[str, Any], record: type[msgspec.Struct]) -> None:
    for key in stated.keys() - set(record.__struct_fields__):
        similar = get_close_matches(key.lower(), record.__struct_fields__, n=1)
        raise ValueError(
            f"unknown key {key!r}" + "".join(f"; did you mean {k!r}?" for k in similar)
        )
