"""Copy the public corpus for training, with each source's origin and use.

Usage: python scripts/prepare_corpus.py CORPUS_FOLDER OUT_FOLDER
"""

import sys
from pathlib import Path

import polars as pl

# Their terms of use are doubtful, so no model learns from them.
TEST_ONLY = {"graphql", "kaggle_xss", "payloadbox_xss"}
# Sources that share authors or rows are held out together. crs_tests has made-up hosts.
RELATED = (
    ("onebook", "onebook_webattack", "deepxss"),
    ("httpparams", "csic2010"),
    ("fuzzdb", "payloadsallthethings"),
    ("kaggle_xss", "payloadbox_xss"),
    ("crs_tests",),
)
# Adversarial, mislabelled or synthetic by design, and so outside the means and thresholds.
APART = {"crs_tests", "issue_markdown", "synthetic_values"}
BENIGN_APART = {"kaggle_xss", "libinjection", "onebook"}


def _describe(source: str) -> dict[str, pl.Expr]:
    origin = next((related[0] for related in RELATED if source in related), None)
    return {
        "origin": pl.lit(origin, pl.String),
        "apart": (pl.col("label") == "benign") & (source in BENIGN_APART) | (source in APART),
        "test_only": pl.lit(source in TEST_ONLY),
    }


def prepare(corpus: Path, out: Path) -> None:
    sources = sorted(corpus.glob("*.parquet"))
    if not sources:
        sys.exit(f"{corpus} holds no Parquet files; docs/model-card.md lists the sources")
    out.mkdir(parents=True, exist_ok=True)
    for path in sources:
        rows = pl.read_parquet(path)
        if path.stem == "deepxss":
            # The site that it was scraped from wrapped long lines, in attacks only.
            rows = rows.with_columns(pl.col("text").str.replace_all("<br/>", "", literal=True))
        rows.with_columns(**_describe(path.stem)).write_parquet(out / path.name)


if __name__ == "__main__":
    prepare(*map(Path, sys.argv[1:]))
