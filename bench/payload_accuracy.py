"""What a model finds in sources that it was not trained on, beside the peers on the same rows.

Usage: python -m bench.payload_accuracy CORPUS_FOLDER MODEL_FOLDER
"""

import sys
from pathlib import Path

import polars as pl

from bartizan import Detector
from bartizan.learn.payload.evaluate import check_rows
from bartizan.learn.payload.rows import read_rows
from bench.peers import ModSecurity, libinjection_flags
from bench.timing import print_table

MOST_ROWS = 5000  # of one source and label, sampled; ModSecurity is slow


def compare(corpus: Path, detector: Detector) -> None:
    trained_on = detector.model.card.training["rows"]
    rows = read_rows(
        path for path in sorted(corpus.glob("*.parquet")) if path.stem not in trained_on
    )
    modsecurity, table = ModSecurity(), []
    for (label, source), group in rows.sort("label", "source").group_by(
        "label", "source", maintain_order=True
    ):
        sample = check_rows(detector, group.sample(min(group.height, MOST_ROWS), seed=0))
        inputs = sample.select("text", "form").rows()
        flagged = (
            sample["attack"].is_not_null(),
            pl.Series(bool(libinjection_flags(*row)) for row in inputs),
            # Only its rules for our four classes count, not those about the protocol.
            pl.Series(bool(modsecurity.flags(*row) - {"blocked"}) for row in inputs),
        )
        table.append(
            (
                f"{label}: {source}",
                f"{sample.height:,}",
                *(f"{flags.mean():.2%}" for flags in flagged),
            )
        )
    print_table(("Flagged", "Rows", "Bartizan", "libinjection", "ModSecurity"), table)


if __name__ == "__main__":
    compare(Path(sys.argv[1]), Detector.load(sys.argv[2]))
