"""Where compiled kernels are kept between runs."""

import hashlib
import os
import re
import tempfile
import warnings
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from bartizan([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_CHECKSUM_SIZE = hashlib.sha256().digest_size


@cache
def kernel_folder() -> Path | None:
    """Return a folder that only this user can write, or None if there is no such place.

    The cache holds machine code, so whoever can write it can run code as this user.
    """
    chosen = os.environ.get("BARTIZAN_CACHE")
    preferred = Path(chosen) if chosen else user_cache_path("bartizan")
    for root in (preferred, Path(tempfile.gettempdir(), f"bartizan-{_user_id()}")):
        folder = root / "kernels"
        if _make_private(root) and _make_private(folder):
            return folder
    return None


def compiling_alone(folder: Path) -> AbstractContextManager[object]:
    """Hold off other processes, so that of several workers that start at once only one compiles."""
    from filelock import FileLock

    return FileLock(folder / "compiling.lock")


def read_verified(path: Path) -> bytes | None:
    """Return what `write_with_checksum` wrote, or None if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
    return content if checksum == _checksum(path, content) else None


def write_with_checksum(path: Path, content: bytes) -> None:
    """A failure, such as a full disk, only warns: the kernel is compiled, and can run."""
    draft = path.with_suffix(f".{os.urandom(4).hex()}")
    try:
        draft.write_bytes(_checksum(path, content) + content)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        warnings.warn(f"cannot keep a kernel in {path.parent}: {error.strerror}", stacklevel=1)


def _checksum(path: Path, content: bytes) -> bytes:
    """It covers the name too, so that one kernel's file cannot pass for another's."""
    return hashlib.sha256(path.name.encode() + content).digest()


def _user_id() -> int:
    return os.geteuid() if os.name == "posix" else 0


def _make_private(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        statuses = folder.lstat(), folder.stat()  # a link's owner could point it elsewhere
    except OSError:
        return False
    if os.name != "posix":  # Windows keeps each user's folders private by itself
        return True
    owned = all(status.st_uid == _user_id() for status in statuses)
    return owned and not statuses[1].st_mode & 0o022 and os.access(folder, os.W_OK)


def source_digest(source: Path) -> bytes:
    """Hash a module and all of this package that it imports, directly or not.

    Machine code holds every kernel that it calls and every constant that it reads, so an edit to
    any of these files must give it another name.
    """
    texts, waiting = dict[Path, bytes](), [source]
    while waiting:
        if (path := waiting.pop()) not in texts:
            texts[path], imported = _read_module(path)
            waiting += imported
    return hashlib.sha256(b"\0".join(texts.values())).digest()


@cache
def _read_module(source: Path) -> tuple[bytes, list[Path]]:
    """Return a module's text, and the files of this package that it imports."""
    text, candidates = source.read_bytes(), list[Path]()
    for module, names in _IMPORT.findall(text):
        stem = _PACKAGE.joinpath(*module.decode().split("."))
        if stem.is_dir():
            members = ["__init__", *re.findall(r"\w+", names.decode())]
            candidates += [stem / f"{member}.py" for member in members]
        else:
            candidates.append(stem.with_suffix(".py"))
    return text, list(filter(Path.is_file, candidates))
