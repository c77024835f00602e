"""The model card's figures: out of fold, on the sealed fifth, with the peers on the same rows.

Usage: python -m bench.payload_accuracy PREPARED_CORPUS [comparison] [seeds] [ablation]
"""

import base64
import html
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import get_args
from urllib.parse import quote

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier

from bartizan import Detector
from bartizan.learn.web.calibration import PREVALENCE
from bartizan.learn.web.crossval import CrossValidation, add_fold_columns, cross_validate
from bartizan.learn.web.evaluate import Estimate, check_rows, summarise
from bartizan.learn.web.origins import split_fold
from bartizan.learn.web.presets import PRESETS
from bartizan.learn.web.rows import BENIGN, read_rows
from bartizan.learn.web.samples import draw_chances
from bartizan.learn.web.tokenise import split_texts
from bartizan.learn.web.trainer import Trainer
from bartizan.web.detector.model import Sensitivity
from bartizan.web.payload.weights import ATTACKS
from bench.peers import ModSecurity, libinjection_flags
from bench.timing import print_table, run_sections
from scripts.prepare_corpus import MODERN_TRAFFIC, TEMPLATES_AND_QUERIES

FOLDS, SEEDS = 5, 3
BY_SOURCE = ATTACKS[:4]  # the other classes have too few sources for a mean
MIN_SEALED, SHORTEST_PAYLOAD = 50, 16
DEFAULT = PRESETS["default"]
ABLATED_ROWS, ABLATED_STEPS, ABLATED_ALARMS = 6000, 2000, 0.001
ABLATIONS = {
    "everything": {},
    "no PMI edges": {"max_edges": 0},
    "no edges to neighbours": {"neighbours": False},
    "no character n-grams": {"grams": False},
    "no generated rows": {"generated": 0},
    "no respaced or spliced samples": {"variants": 0},
    "no emphasis on hard samples": {"hard_boost": 1, "mislabelled_from": np.inf},
    "no contexts": {"contexts": 0},
    "no mutated benign samples": {"mutated": 0},
    "no word dropout": {"word_dropout": 0},
}


def _rows(corpus: Path) -> pl.DataFrame:
    return read_rows(sorted(corpus.glob("*.parquet")))


def _percent(estimate: Estimate | None, label: str) -> str:
    return f"{estimate.share:.{3 if label == BENIGN else 1}%}" if estimate else ""


def _with_interval(estimate: Estimate, label: str) -> str:
    digits = 3 if label == BENIGN else 1
    low, high = (f"{100 * bound:.{digits}f}" for bound in (estimate.low, estimate.high))
    return f"{_percent(estimate, label)} ({low} to {high})"


def _share(flags: pl.Series, label: str) -> str:
    return f"{flags.mean():.{3 if label == BENIGN else 1}%}"


def _with_peers(validation: CrossValidation) -> pl.DataFrame:
    """The sealed rows, and all rows of the classes with few, with a column for each detector."""
    is_small = pl.col("sealed").sum().over("label") < MIN_SEALED
    rows, modsecurity = validation.check().filter(pl.col("sealed") | is_small), ModSecurity()
    inputs = rows.select("text", "form").rows()
    return rows.with_columns(
        pl.col("flagged").alias("Bartizan"),
        pl.Series("libinjection", [bool(libinjection_flags(*row)) for row in inputs]),
        pl.Series("Core Rule Set", [bool(modsecurity.flags(*row) - {"blocked"}) for row in inputs]),
    )


def _beside_peers(validation: CrossValidation) -> None:
    rows, peers = _with_peers(validation), ("libinjection", "Core Rule Set")
    ours = {level: validation.evaluate(level) for level in get_args(Sensitivity)}
    theirs = {name: summarise(rows.filter("sealed").with_columns(flagged=name)) for name in peers}
    labels = BENIGN, *BY_SOURCE
    means = [
        (f"Bartizan, `{level}`", *(_with_interval(one.means[n], n) for n in labels))
        for level, one in ours.items()
    ]
    means += [(name, *(_percent(one.means[n], n) for n in labels)) for name, one in theirs.items()]
    print_table(("Mean over sources", "False alarms", *BY_SOURCE), means)
    print(f"Named rightly: {ours['default'].named_rightly.share:.2%}\n")

    def compare(title: str, groups: dict[str, pl.DataFrame]) -> None:
        detectors = "Bartizan", *peers
        print_table(
            (title, "Rows", *detectors),
            (
                (name, f"{own.height:,}", *(_share(own[one], own["label"][0]) for one in detectors))
                for name, own in groups.items()
            ),
        )

    compare("Found", {label: rows.filter(label=label) for label in ATTACKS[len(BY_SOURCE) :]})
    benign, source = rows.filter(label=BENIGN), pl.col("source")
    modern = {"Modern traffic": benign.filter(source.is_in(MODERN_TRAFFIC))}
    queries = {name: benign.filter(source=name) for name in sorted(TEMPLATES_AND_QUERIES)}
    compare("False alarms", modern | queries)
    by_source = rows.sort("label", "source").partition_by("label", "source", as_dict=True)
    compare("Flagged", {": ".join(key): own for key, own in by_source.items()})


def _recheck(
    validation: CrossValidation, change: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    changed = ((model, change(rows)) for model, rows in validation.folds)
    return pl.concat(check_rows(Detector(model), rows) for model, rows in changed if rows.height)


def _blazehttp(validation: CrossValidation) -> None:
    masked = pl.col("text").str.replace_all(r"/vulnerabilities/[\w/]*", "/")
    checked = _recheck(
        validation, lambda rows: rows.filter(source="blazehttp").with_columns(masked)
    )
    kinds = {"classed attacks": ATTACKS, "other attacks": ["attack"], "benign": [BENIGN]}
    parts = {name: checked.filter(pl.col("label").is_in(labels)) for name, labels in kinds.items()}
    print_table(
        ("blazehttp, its path masked", "Sealed rows", "All rows"),
        (
            (
                name,
                *(
                    f"{rows['flagged'].mean():.2%} of {rows.height:,}"
                    for rows in (part.filter("sealed"), part)
                ),
            )
            for name, part in parts.items()
        ),
    )


def _disguises(prose: list[str]) -> dict[str, Callable[[str], str]]:
    random = Random(0)

    def padding() -> str:
        return " ".join(random.choices(prose, k=100))[:5000].rpartition(" ")[0]

    return {
        "as they are": lambda text: text[:],
        "percent-encoded": lambda text: "".join(f"%{byte:02x}" for byte in text.encode()),
        "percent-encoded twice": lambda text: quote(quote(text, safe=""), safe=""),
        "HTML entities": html.escape,
        "JavaScript escapes": lambda text: "".join(
            c if c.isalnum() else f"\\u{ord(c) & 0xFFFF:04x}" for c in text
        ),
        "base64": lambda text: base64.b64encode(text.encode()).decode(),
        "random case": lambda text: "".join(random.choice((c.lower(), c.upper())) for c in text),
        "inside 10 KB of prose": lambda text: f"{padding()} {text} {padding()}",
    }


def _robustness(validation: CrossValidation, rows: pl.DataFrame) -> None:
    prose = rows.filter(source="clinc_queries")["text"].to_list()
    is_payload = (
        pl.col("sealed")
        & pl.col("counted")
        & (pl.col("form") == "value")
        & (pl.col("label") != BENIGN)
        & (pl.col("text").str.len_chars() >= SHORTEST_PAYLOAD)
    )

    disguised = *BY_SOURCE, "code"

    def recalls(disguise: Callable[[str], str]) -> list[str]:
        changed = pl.col("text").map_elements(disguise, pl.String)
        means = summarise(
            _recheck(validation, lambda part: part.filter(is_payload).with_columns(changed))
        ).means
        return [_percent(means[attack], attack) for attack in disguised]

    print_table(
        ("Bare payloads", *disguised),
        ((name, *recalls(one)) for name, one in _disguises(prose).items()),
    )


def _reliability(validation: CrossValidation) -> None:
    share = pl.when(label=BENIGN).then(1 - PREVALENCE).otherwise(PREVALENCE)
    rows = (
        validation.check()
        .filter("sealed", "counted")
        .with_columns(weight=1 / pl.len().over("source", "label"))
    )
    rows = rows.with_columns(
        weight=share * pl.col("weight") / pl.col("weight").sum().over(pl.col("label") == BENIGN)
    )
    scores = expit(rows["logit"].to_numpy())
    weights = rows["weight"].to_numpy()
    attacks = (rows["label"] != BENIGN).to_numpy()
    edges, table = (0, 0.01, 0.1, 0.5, 0.9, 0.99, 1), []
    for place, chosen in enumerate(
        np.digitize(scores, edges[1:-1]) == np.arange(len(edges) - 1)[:, None]
    ):
        means = (
            np.average(values[chosen], weights=weights[chosen]) for values in (scores, attacks)
        )
        table.append((f"{edges[place]} to {edges[place + 1]}", *(f"{mean:.3f}" for mean in means)))
    print_table(("Scores", "Their mean", "Share that are attacks"), table)


def false_alarms(validation: CrossValidation) -> list[str]:
    sealed = validation.check().filter("sealed", label=BENIGN)
    queries = sealed.filter(pl.col("source").is_in(TEMPLATES_AND_QUERIES))
    return [
        _percent(summarise(sealed).means[BENIGN], BENIGN),
        _share(sealed.filter(pl.col("source").is_in(MODERN_TRAFFIC))["flagged"], BENIGN),
        _share(queries.group_by("source").agg(pl.mean("flagged"))["flagged"].top_k(1), BENIGN),
    ]


def seeds(corpus: Path) -> None:
    validations = (cross_validate(_rows(corpus), FOLDS, Trainer(DEFAULT, n)) for n in range(SEEDS))
    print_table(
        ("Seed", "Mean over sources", "Modern traffic", "Worst template or query source"),
        ((str(seed), *false_alarms(one)) for seed, one in enumerate(validations)),
    )


def comparison(corpus: Path) -> None:
    validation = cross_validate(rows := _rows(corpus), FOLDS, Trainer(DEFAULT))
    _blazehttp(validation)
    _robustness(validation, rows)
    _reliability(validation)
    _beside_peers(validation)


def _n_gram_logits(trainer: Trainer, training: pl.DataFrame, test: pl.DataFrame) -> pl.DataFrame:
    """Logistic regression on the character 1- to 4-grams of the same fields and samples."""
    grams = HashingVectorizer(
        analyzer="char", ngram_range=(1, 4), decode_error="replace", binary=True
    )
    samples = [sample for sample in trainer.samples(training) if len(sample.fields) == 1]
    model = SGDClassifier("log_loss", alpha=1e-7, random_state=0).fit(
        grams.transform(sample.fields[0].text for sample in samples),
        [sample.label != BENIGN for sample in samples],
        sample_weight=draw_chances(samples) * len(samples),
    )
    parts = []
    for (form,), group in test.group_by("form"):
        fields = list(split_texts(group["text"].to_list(), form, as_paper=False))
        logits = iter(
            model.decision_function(
                grams.transform(one.text[:2000] for own in fields for one in own)
            )
        )
        parts.append(
            group.with_columns(
                logit=np.array([max((next(logits) for _ in own), default=-99) for own in fields])
            )
        )
    return pl.concat(parts)


def _ablations(training: pl.DataFrame, test: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    for name, changes in ABLATIONS.items():
        trainer = Trainer(replace(DEFAULT, **{"generated": 1} | changes), steps=ABLATED_STEPS)
        yield name, check_rows(Detector(trainer.fit(training)), test)
    yield (
        "character n-grams alone",
        _n_gram_logits(Trainer(replace(DEFAULT, generated=1)), training, test),
    )


def ablation(corpus: Path) -> None:
    """One split, with half of the origins on each side. Each model's threshold is set on the open
    rows of the test side, and it is measured on the sealed ones."""
    training, test = split_fold(add_fold_columns(_rows(corpus), 2), 1)
    training = training.filter(
        pl.int_range(pl.len()).shuffle(0).over("source", "label") < ABLATED_ROWS
    )

    def figures(checked: pl.DataFrame) -> list[str]:
        cut = checked.filter("counted", ~pl.col("sealed"), label=BENIGN)["logit"].quantile(
            1 - ABLATED_ALARMS
        )
        flags = {"flagged": pl.col("logit") > cut, "named": pl.col("label"), "complete": True}
        means = summarise(checked.filter("sealed").with_columns(**flags)).means
        return [_percent(means.get(label), label) for label in (BENIGN, *BY_SOURCE)]

    print_table(
        ("Ablation", "False alarms", *BY_SOURCE),
        ((name, *figures(one)) for name, one in _ablations(training, test)),
    )


if __name__ == "__main__":
    run_sections(comparison, seeds, ablation)
