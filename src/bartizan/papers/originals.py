"""The papers' data files: from the user's folder, or downloaded once."""

from pathlib import Path

import msgspec
import pooch
from platformdirs import user_cache_path

from bartizan.errors import InputError
from bartizan.learn.loop import OnProgress


class OriginalFile(msgspec.Struct, frozen=True):
    """Where to download one of a paper's files, and its checksum."""

    sha256: str
    url: str


class UsedFile(msgspec.Struct, frozen=True):
    """A file that an experiment read, and whether it is the paper's own."""

    sha256: str
    is_original: bool


ORIGINALS = msgspec.toml.decode(
    Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, OriginalFile]
)


class DataFolder:
    """Finds a paper's data files by name, and downloads them if no folder is given.

    A download must match its checksum. The user's own files are taken as they are, and `used`
    records which of them are the originals.
    """

    def __init__(
        self,
        folder: Path | None,
        progress: OnProgress,
        originals: dict[str, OriginalFile] = ORIGINALS,
    ) -> None:
        self._downloads = folder is None
        self._folder = folder or user_cache_path("bartizan") / "data"
        self._progress, self._originals = progress, originals
        self.used: dict[str, UsedFile] = {}

    def has(self, name: str) -> bool:
        return (self._folder / name).is_file()

    def path(self, name: str) -> Path:
        path, original = self._folder / name, self._originals.get(name)
        if original and self._downloads:
            self._download(path, original)
        elif original and not self.has(name):
            raise InputError(f"{name} is not in {self._folder}: save {original.url} as {path}")
        checksum = pooch.file_hash(str(path))
        self.used[name] = UsedFile(checksum, original is not None and checksum == original.sha256)
        return path

    def _download(self, path: Path, original: OriginalFile) -> None:
        stage = f"Fetching {path.name}"
        self._progress(stage, 0, 1)
        pooch.get_logger().setLevel("WARNING")
        try:
            pooch.retrieve(original.url, original.sha256, path.name, path.parent)
        except (OSError, ValueError) as error:
            cause = str(error) if isinstance(error, OSError) else "its checksum is wrong"
            raise InputError(
                f"cannot download {path.name}: {cause}. Save {original.url}, whose SHA-256 is "
                f"{original.sha256}, as {path}"
            ) from error
        self._progress(stage, 1, 1)
