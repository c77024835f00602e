"""Copy the public corpus for training, with each source's origin and use.

Usage: python scripts/prepare_corpus.py OUT_FOLDER CORPUS_FOLDER...
"""

import sys
from pathlib import Path

import polars as pl

# Their terms of use are doubtful, so no model learns from them.
TEST_ONLY = {"graphql", "kaggle_xss", "payloadbox_xss"}
# Sources that share authors or rows are held out together, and so are those with made-up hosts.
RELATED = (
    ("onebook", "onebook_webattack", "deepxss"),
    ("httpparams", "csic2010"),
    ("fuzzdb", "payloadsallthethings", "fuzzdb_new", "payloadsallthethings_new"),
    ("kaggle_xss", "payloadbox_xss"),
    ("crs_tests", "crs_tests_new", "crs_nextcloud"),
    ("webarena_magento",),
    ("datadog_cassettes",),
    ("twilio_callbacks",),
    ("opensearch_api",),
    ("msgraph_odata",),
    ("parse_filters",),
)
# Each of these has a target of its own, so they are outside the means and thresholds.
MODERN_TRAFFIC = {
    "waterfall_browsing",
    "webarena_magento",
    "crs_nextcloud",
    "datadog_cassettes",
    "twilio_callbacks",
}
TEMPLATES_AND_QUERIES = {
    "opensearch_api",
    "msgraph_odata",
    "parse_filters",
    "prometheus_templates",
    "grafana_templates",
    "actions_templates",
    "jinja_templates",
}
# So are those that are adversarial, mislabelled or synthetic by design.
APART = {
    "crs_tests",
    "crs_tests_new",
    "issue_markdown",
    "synthetic_values",
    *MODERN_TRAFFIC,
    *TEMPLATES_AND_QUERIES,
}
BENIGN_APART = {"kaggle_xss", "libinjection", "onebook"}
# onebook calls all that is not XSS benign, a scanner's probes and traversals included.
HUNTED = (
    r"(?i)^/javascript/|cgi|\.\.|passwd|cirt\.net|/\.[a-z]|~$|phpinfo|web-inf|(error|access)_log"
    r"|\.(bak|old|orig|save|swp|tmp|inc|sql|mdb|db|sqlite|log|conf|cfg|config|ini|key|pem|properties"
    r"|ya?ml|zip|rar|7z|tar|t?gz|bz2)$"
)


def _describe(source: str) -> dict[str, pl.Expr]:
    origin = next((related[0] for related in RELATED if source in related), None)
    return {
        "origin": pl.lit(origin, pl.String),
        "apart": (pl.col("label") == "benign") & (source in BENIGN_APART) | (source in APART),
        "test_only": pl.lit(source in TEST_ONLY),
    }


def prepare(out: Path, *corpora: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for corpus in corpora:
        if not any(corpus.glob("*.parquet")):
            sys.exit(f"{corpus} holds no Parquet files; docs/model-card.md lists the sources")
    for path in (path for corpus in corpora for path in corpus.glob("*.parquet")):
        rows = pl.read_parquet(path)
        if path.stem == "deepxss":
            # The site that it was scraped from wrapped long lines, in attacks only.
            rows = rows.with_columns(pl.col("text").str.replace_all("<br/>", "", literal=True))
        if path.stem == "onebook":
            rows = rows.filter((pl.col("label") != "benign") | ~pl.col("text").str.contains(HUNTED))
        rows.with_columns(**_describe(path.stem)).write_parquet(out / path.name)


if __name__ == "__main__":
    prepare(*map(Path, sys.argv[1:]))
