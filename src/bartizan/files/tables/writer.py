"""Write frames to one CSV or Parquet file as they come, in flat memory."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from bartizan.files import atomic

_TIME = "%Y-%m-%dT%H:%M:%S%.6fZ"


@contextmanager
def writing_table(path: Path) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Give a function that appends a frame to the table at `path`.

    The file appears only if the block ends without an error, after at least one frame.
    """
    is_csv, numbers = path.suffix.lower() == ".csv", count()

    def write(frame: pl.DataFrame) -> None:
        number = next(numbers)
        with atomic.explaining_writes(path):
            if is_csv:
                frame.write_csv(file, include_header=not number, datetime_format=_TIME)
            else:  # Parquet cannot be appended to, so its parts wait on disk, to be compressed once
                frame.write_ipc(Path(parts, f"{number:09}"), compression="uncompressed")

    with ExitStack() as stack:
        with atomic.explaining_writes(path):
            file = stack.enter_context(atomic.drafting(path))
            parts = stack.enter_context(TemporaryDirectory(prefix=".bartizan-", dir=path.parent))
        yield write
        with atomic.explaining_writes(path):
            if not is_csv:
                joined = pl.scan_ipc(sorted(Path(parts).iterdir()), glob=False)
                joined.sink_parquet(file, compression_level=1, row_group_size=65_536)
            stack.close()
