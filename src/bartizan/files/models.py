"""Model folders: `model.json` beside the files that it names. Nothing is ever unpickled.

Each file carries its checksum in its name and `model.json` is replaced last, in one step. So a
folder holds the old model or the new one whenever a write is cut short, and damage shows.
"""

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from bartizan.errors import ModelError, OutputError
from bartizan.files.atomic import write_whole

FORMAT_VERSION = 2
CARD_NAME = "model.json"

_Card = TypeVar("_Card", bound=msgspec.Struct)
_STORED_NAME = re.compile(r"\w+-[0-9a-f]{16}\.\w+")


class _Envelope(msgspec.Struct):
    """The keys of `model.json` that every kind of model has."""

    format_version: int
    kind: str = ""
    files: dict[str, str] = {}


def _stored_name(name: str, content: bytes) -> str:
    stem, suffix = name.split(".")
    return f"{stem}-{hashlib.sha256(content).hexdigest()[:16]}.{suffix}"


def _files_in_use(folder: Path) -> set[str]:
    try:
        names = _read_envelope(folder).files.values()
    except ModelError:
        return set()
    return set(filter(_STORED_NAME.fullmatch, names))


def require_folder(folder: Path) -> None:
    """Fail now, rather than after minutes of training, if the folder cannot be made or written."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ModelError(f"cannot write to {folder}: {nearest} is not a writable folder")


def check_writable(folder: Path) -> None:
    """Fail if the folder cannot be written, or holds a `model.json` of another program."""
    require_folder(folder)
    if (folder / CARD_NAME).exists() and not _files_in_use(folder):
        raise ModelError(f"{folder / CARD_NAME} is not a Bartizan model, so it is left alone")


def write_model(folder: Path, kind: str, card: msgspec.Struct, files: Mapping[str, bytes]) -> None:
    """Store a card and its files, and remove the files of any model that they replace."""
    names = {name: _stored_name(name, content) for name, content in files.items()}
    envelope = _Envelope(FORMAT_VERSION, kind, names)
    document = msgspec.json.encode(msgspec.to_builtins(envelope) | msgspec.to_builtins(card))
    is_new, earlier = not folder.exists(), _files_in_use(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            write_whole(folder / names[name], content)
        write_whole(folder / CARD_NAME, msgspec.json.format(document) + b"\n")
    except (OSError, OutputError) as error:
        cause = getattr(error.__cause__ or error, "strerror", error)
        raise ModelError(f"cannot write a model to {folder}: {cause}") from error
    finally:
        with suppress(OSError):
            for unused in earlier.union(names.values()) - _files_in_use(folder):
                (folder / unused).unlink(missing_ok=True)
            if is_new:
                folder.rmdir()  # succeeds only if nothing was written


def _read(folder: Path, name: str) -> bytes:
    if folder.is_file():
        raise ModelError(f"a model's folder was expected where the file {folder} stands")
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read the model in {folder}: {name}: {error.strerror}") from error


def damaged(folder: Path, cause: object) -> ModelError:
    return ModelError(f"the model in {folder} is damaged: {cause}")


def _decode_card(folder: Path, card_type: type[_Card]) -> _Card:
    try:
        return msgspec.json.decode(_read(folder, CARD_NAME), type=card_type)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(folder, f"{CARD_NAME}: {error}") from error


def _read_envelope(folder: Path) -> _Envelope:
    return _decode_card(folder, _Envelope)


def read_kind(folder: Path) -> str:
    return _read_envelope(folder).kind


def read_format(folder: Path) -> int:
    return _read_envelope(folder).format_version


def read_card(folder: Path, kind: str, card_type: type[_Card]) -> _Card:
    """Read `model.json`, which must be of this `kind` and of a known format."""
    envelope = _read_envelope(folder)
    if envelope.format_version > FORMAT_VERSION:
        raise ModelError(
            f"the model in {folder} has format {envelope.format_version}, and this Bartizan reads "
            f"up to format {FORMAT_VERSION}: upgrade Bartizan"
        )
    if envelope.kind != kind:
        raise ModelError(f"the model in {folder} is of kind {envelope.kind!r}, not {kind!r}")
    return _decode_card(folder, card_type)


def read_file(folder: Path, name: str) -> bytes:
    """Read one of a model's files, and check it against its checksum."""
    stored = _read_envelope(folder).files.get(name, "")
    if not _STORED_NAME.fullmatch(stored):
        raise damaged(folder, f"{CARD_NAME} does not list {name}")
    content = _read(folder, stored)
    if _stored_name(name, content) != stored:
        raise damaged(folder, f"{stored} does not match its checksum")
    return content
