"""Check a policy file, and say on which line each fault or risk lies.

`Policy.read` alone decides what is valid. A fault is placed by giving it parts of the file.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bartizan.errors import BartizanError, InputError
from bartizan.web.payload.weights import ATTACKS
from bartizan.web.policy.exclusions import Exclusion
from bartizan.web.policy.policy import Policy

_SYNTAX_LINE = re.compile(r"\(at line (\d+), column \d+\)")
_JSON_PATH = re.compile(r" - at `\$.*`$")


@dataclass
class _Entry:
    """A key or a table at the top of the file, with its line and those of its own keys."""

    name: str
    line: int
    lines: dict[str, int] = field(default_factory=dict)


def _statements(text: str) -> Iterator[tuple[int, str, bool]]:
    """Yield the line and first name of each statement, and whether it starts a table.

    `tomllib` keeps no positions. But a statement is the shortest run of lines that it can parse.
    """
    lines, start = text.split("\n"), 0
    for end in range(1, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):
            for name in tomllib.loads("\n".join(lines[start:end]) + "\n"):
                yield start + 1, name, lines[start].lstrip().startswith("[")
            start = end


def _entries(text: str) -> list[_Entry]:
    entries, table = list[_Entry](), None
    for line, name, is_table in _statements(text):
        if is_table:
            entries.append(table := _Entry(name, line))
        elif table:
            table.lines.setdefault(name, line)
        else:
            entries.append(_Entry(name, line))
    return entries


def _entry_of(entries: list[_Entry], name: str, index: int = 0) -> _Entry:
    """The tables of an inline list all share its entry."""
    named = [entry for entry in entries if entry.name == name]
    return named[min(index, len(named) - 1)]


def _complaint(name: str, value: object) -> str:
    """What is wrong with a policy of this one key, if anything."""
    settings: dict[str, Any] = {name: value}
    try:
        Policy.read(None, **settings)
    except InputError as error:
        return _JSON_PATH.sub("", str(error.__cause__ or error))
    except TypeError:  # it is the name of one of `read`'s own arguments
        return f"unknown key {name!r}"
    return ""


def _culprit(name: str, table: Mapping[str, Any], complaint: str) -> str:
    """The key of a table that a complaint is about: the one without which it is not made."""
    without = {
        key: _complaint(name, [{other: table[other] for other in table if other != key}])
        for key in table
    }
    suspects = (key for key in table if without[key] != complaint)
    return min(suspects, key=lambda key: bool(without[key]), default="")


def _faults(stated: Mapping[str, Any], entries: list[_Entry]) -> Iterator[tuple[int, str]]:
    for name, value in stated.items():
        if not (value and isinstance(value, list) and all(isinstance(one, dict) for one in value)):
            if complaint := _complaint(name, value):
                yield _entry_of(entries, name).line, _about(name, complaint)
            continue
        for index, table in enumerate(value):
            if complaint := _complaint(name, [table]):
                entry, key = _entry_of(entries, name, index), _culprit(name, table, complaint)
                is_misplaced = key in Policy.__struct_fields__ and "unknown key" in complaint
                hint = ". A key of the whole policy goes above the first table" * is_misplaced
                yield entry.lines.get(key, entry.line), _about(key, complaint) + hint


def _about(key: str, complaint: str) -> str:
    return complaint if key in complaint else f"{key}: {complaint}"


def _parse(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        text = path.read_text("utf-8-sig")
        return text, tomllib.loads(text)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}:{line}: this is not UTF-8: save the file as that") from error
    except tomllib.TOMLDecodeError as error:
        place = _SYNTAX_LINE.search(str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        raise InputError(f"{path}:{line}: this is not TOML: {error}") from error


def _risk(exclusion: Exclusion) -> str:
    """What an exclusion turns off, if that is more than a false alarm calls for."""
    has_route = exclusion.path == "/" or bool((exclusion.path or "").strip("/*"))
    where = f"at {exclusion.path}" if has_route else "on every path"
    has_field = bool((exclusion.field or "").partition(".")[2].strip(".*"))
    has_classes = len(set(exclusion.classes)) < len(ATTACKS)
    classes = ", ".join(exclusion.classes) if has_classes else "every class"
    if exclusion.is_total:
        senders = " for its clients" * bool(exclusion.clients)
        return f"turns off all inspection and all limits {where}{senders}: name a field or classes"
    if exclusion.clients:
        return ""
    if not has_field and not (has_route and has_classes and exclusion.field):
        fields = f"all of {exclusion.field.partition('.')[0]}" if exclusion.field else "every field"
        return f"excuses {classes} in {fields} {where}: name one field"
    if not has_route and not has_classes:
        return f"excuses every class in {exclusion.field} {where}: name a path or classes"
    return ""


def check_policy(path: Path) -> list[str]:
    """Return warnings, or raise `InputError` for the first fault. All start with `FILE:LINE`."""
    text, stated = _parse(path)
    entries = _entries(text)
    try:
        policy = Policy.read(path)
    except InputError as error:
        if fault := min(_faults(stated, entries), default=None):
            raise InputError(f"{path}:{fault[0]}: {fault[1]}") from error
        raise
    if policy.model is not None:
        try:
            policy.open_detector()
        except BartizanError as error:
            raise InputError(f"{path}:{_entry_of(entries, 'model').line}: {error}") from error
    return [
        f"{path}:{_entry_of(entries, 'exclude', index).line}: this exclusion {risk}"
        for index, risk in enumerate(map(_risk, policy.exclude))
        if risk
    ]
