"""The private folder through which the supervisor gives its workers their policy and model.

Workers never read the user's files, so one that has since become faulty cannot stop a new worker.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import msgspec

from bartizan.files import atomic
from bartizan.web.detector.model import Model
from bartizan.web.guard.firewall import Firewall
from bartizan.web.policy.policy import Policy


@dataclass(frozen=True)
class SharedFolder:
    """A folder to which the supervisor publishes the policy and model, and workers load them."""

    path: Path

    def publish(self, firewall: Firewall) -> None:
        firewall.model.save(self.path / "model")
        atomic.write_whole(self.path / "policy.json", msgspec.json.encode(firewall.policy))

    def version(self) -> tuple[int, int]:
        """A value that changes with each `publish`."""
        status = (self.path / "policy.json").stat()
        return status.st_ino, status.st_mtime_ns

    def record_reload(self, outcome: Literal["applied", "refused"]) -> None:
        with suppress(OSError), (self.path / "reloads").open("a") as record:
            print(outcome, file=record)

    def reloads(self) -> list[str]:
        """The outcome of each reload so far."""
        record = self.path / "reloads"
        return record.read_text().split() if record.exists() else []

    def open_firewall(self) -> Firewall:
        policy = msgspec.json.decode((self.path / "policy.json").read_bytes(), type=Policy)
        return Firewall(policy, Model.load(self.path / "model"))


@contextmanager
def shared_folder() -> Iterator[SharedFolder]:
    """Create the folder for the life of the server. Prometheus keeps the metrics there too."""
    with TemporaryDirectory(prefix="bartizan-serve-") as path:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = path
        with suppress(ImportError):  # systemd deletes old temporary files, except under a lock
            import fcntl

            fcntl.flock(os.open(path, os.O_RDONLY), fcntl.LOCK_SH)
        yield SharedFolder(Path(path))
