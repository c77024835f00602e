"""Copy the public corpus for training, less its doubtful sources and one scraping artefact.

Usage: python scripts/prepare_corpus.py CORPUS_FOLDER OUT_FOLDER
"""

import sys
from pathlib import Path

import polars as pl

# Their terms of use are doubtful, so the shipped model never learns from them.
EXCLUDED = {"graphql", "kaggle_xss", "payloadbox_xss"}


def prepare(corpus: Path, out: Path) -> None:
    sources = [path for path in sorted(corpus.glob("*.parquet")) if path.stem not in EXCLUDED]
    if not sources:
        sys.exit(f"{corpus} holds no Parquet files; docs/training.md lists the sources")
    out.mkdir(parents=True, exist_ok=True)
    for path in sources:
        rows = pl.read_parquet(path)
        if path.stem == "deepxss":
            # The site that it was scraped from wrapped long lines, in attacks only.
            rows = rows.with_columns(pl.col("text").str.replace_all("<br/>", "", literal=True))
        rows.write_parquet(out / path.name)


if __name__ == "__main__":
    prepare(*map(Path, sys.argv[1:]))
