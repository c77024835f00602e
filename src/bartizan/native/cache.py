"""Where compiled kernels are kept between runs."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent.parent
_KERNEL_PACKAGES = ("native", "payload", "logs", "capture")  # all that holds a `kernel`

# Each is called once, if a kernel turns out not to be in the cache.
before_compiling: list[Callable[[], None]] = []


@cache
def kernel_folder() -> Path | None:
    """Return a folder that only this user can write, or None if there is no such place.

    The cache holds machine code, so whoever can write it can run code as this user.
    """
    chosen = os.environ.get("BARTIZAN_CACHE")
    preferred = Path(chosen) if chosen else user_cache_path("bartizan")
    for root in (preferred, Path(tempfile.gettempdir(), f"bartizan-{_user_id()}")):
        folder = root / f"kernels-{_source_digest()}"
        if _make_private(root) and _make_private(folder):
            return folder
    return None


def compiling_alone() -> AbstractContextManager[object]:
    """Hold off other processes, so that of several workers that start at once only one compiles."""
    from filelock import FileLock

    return FileLock(folder / "compiling.lock") if (folder := kernel_folder()) else nullcontext()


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


@cache
def _source_digest() -> str:
    """Numba notices a change in an entry point's own file, but not in the files it calls."""
    digest = hashlib.sha256()
    for package in _KERNEL_PACKAGES:
        for source in sorted((_PACKAGE / package).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
