"""Files behind the URLs that fsspec knows."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bartizan.errors import InputError

_SILENT_SECONDS = 300


def is_remote(name: str) -> bool:
    return bool(re.match(r"[a-z][\w+]+(://|::)", name))


def is_http(url: str) -> bool:
    return url.startswith(("http:", "https:"))


@contextmanager
def explaining_remote(url: str) -> Iterator[None]:
    """Turn any failure into an `InputError` that names the URL.

    Each store's client has errors of its own, and they share no base class.
    """
    try:
        yield
    except Exception as error:
        # fsspec calls every failed request a missing file, and keeps the reason as its cause.
        cause = (error.__cause__ if isinstance(error, FileNotFoundError) else None) or error
        is_bare = isinstance(cause, FileNotFoundError) or not str(cause)
        reason = getattr(cause, "strerror", None) or (type(cause).__name__ if is_bare else cause)
        raise InputError(f"cannot read {url}: {reason}") from error


class RemoteFile(io.RawIOBase):
    """Reads any store's file as a raw stream, whose faults are all `InputError`."""

    _file: Any = None

    def __init__(self, url: str) -> None:
        import fsspec

        self._url = url
        with explaining_remote(url):
            options = _in_one_request() if is_http(url) else {}
            # An archive's file system closes the archive when it is collected, so it is kept.
            self._system, path = fsspec.url_to_fs(url, **options)
            self._file = self._system.open(path, "rb")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return not is_http(self._url)

    def readinto(self, buffer: Any) -> int:
        with explaining_remote(self._url):
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with explaining_remote(self._url):
            return int(self._file.seek(offset, whence))

    def tell(self) -> int:
        return int(self._file.tell())

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        super().close()


def _in_one_request() -> dict[str, Any]:
    """fsspec's options for fetching a whole file in one request.

    Not every server answers range requests. The one request may take as long as the scan.
    """
    from aiohttp import ClientTimeout

    timeout = ClientTimeout(total=None, connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
    return {"block_size": 0, "client_kwargs": {"timeout": timeout}}
