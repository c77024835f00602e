"""Which rows are held out together, which are sealed, and which are near-copies of each other."""

import zlib
from collections import Counter

import numpy as np
import polars as pl

from bartizan.errors import InputError
from bartizan.learn.web.rows import BENIGN
from bartizan.learn.web.samples import normalise, telling_fields
from bartizan.learn.web.tokenise import split_texts
from bartizan.native.records import Array

_SEALED_ONE_IN = 5
# The last two labels of the Host, or three under a suffix such as co.uk or com.cn.
_DOMAIN = r"[\w-]+(?:\.(?:com?|net|org|gov|edu|ac))?\.[a-z]+"
_SITE = rf"(?im)^host:[ \t]*(?:[\w-]+\.)*?({_DOMAIN})(?::\d+)?\r?$"


def hash_texts(texts: pl.Series, seed: int = 0) -> Array:
    """Hash each text to 32 bits, ignoring case and numbers, so that a split keeps copies
    together."""
    general = texts.str.to_lowercase().str.replace_all(r"\d+", "0")
    return np.array([zlib.crc32(text.encode(), seed) for text in general])


def is_sealed(rows: pl.DataFrame) -> pl.Series:
    """Which rows belong to the fifth that is used only for measuring."""
    return pl.Series("sealed", hash_texts(rows["text"]) % _SEALED_ONE_IN == 0)


def find_origins(rows: pl.DataFrame) -> pl.Series:
    """Each row's origin: its `origin` column, else a benign request's site, else its source."""
    is_traffic = (pl.col("label") == BENIGN) & (pl.col("form") == "request")
    site = pl.when(is_traffic).then(pl.col("text").str.extract(_SITE).str.to_lowercase())
    return rows.select(pl.coalesce("origin", site, "source")).to_series()


def assign_folds(rows: pl.DataFrame, folds: int) -> pl.Series:
    """Give each row a fold, keeping every origin in one fold.

    Origins are placed from the largest down, each in the fold with the fewest rows of its kind.
    """
    origins = rows.with_columns(origin=find_origins(rows), is_attack=pl.col("label") != BENIGN)
    learned = ~pl.col("test_only")
    sizes = origins.group_by("origin").agg(
        attacks=(pl.col("is_attack") & learned).sum(),
        benign=(~pl.col("is_attack") & learned).sum(),
        form=pl.col("form").min(),
    )
    for kind in ("attacks", "benign"):
        if (sizes[kind] > 0).sum() < 2 or sizes.height < folds:
            raise InputError(
                f"{folds} folds need {folds} origins, with attacks in two and benign rows in two: "
                "give more files, or a column `origin`"
            )
    loads: Counter[tuple[str, int]] = Counter()
    chosen = {}
    for origin, attacks, benign, form in sizes.sort(
        "attacks", "benign", "origin", descending=True
    ).iter_rows():
        kind = "attacks" if attacks else form
        fold = chosen[origin] = min(range(folds), key=lambda n: (loads[kind, n], loads["any", n]))
        loads[kind, fold] += attacks or benign
        loads["any", fold] += 1
    return origins["origin"].replace_strict(chosen).rename("fold")


def near_copy_keys(rows: pl.DataFrame) -> pl.Series:
    """A list of keys for each row. Rows that share a key are near-copies.

    Text is compared decoded, and without case, numbers or spaces. A benign row has one key, for
    all its fields. An attack has a key for each field that is in no benign row, so that a payload
    is recognised in any URL.
    """
    fields: list[list[bytes]] = [[] for _ in range(rows.height)]
    for (form,), group in rows.with_row_index().group_by("form"):
        split = split_texts(group["text"].to_list(), form, as_paper=False)
        for row, label, own in zip(group["index"], group["label"], split, strict=True):
            telling = telling_fields(own, label) or own * (label == BENIGN)
            fields[row] = [b"".join(normalise(field).split()) for field in telling]
    labelled = list(zip(fields, rows["label"] == BENIGN, strict=True))
    ordinary = {text for texts, is_benign in labelled if is_benign for text in texts}
    keys = (
        [b" ".join(texts)] * bool(texts) if is_benign else list(set(texts) - ordinary)
        for texts, is_benign in labelled
    )
    return pl.Series("copy_key", list(keys), pl.List(pl.Binary))


def split_fold(rows: pl.DataFrame, fold: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a fold's training rows and test rows. Near-copies of test rows are not trained on."""
    test, others = rows.filter(fold=fold), rows.filter(pl.col("fold") != fold).with_row_index()
    tested = test.select(pl.col("copy_key").explode()).drop_nulls()
    keys = others.select("index", "copy_key").explode("copy_key")
    copies = keys.join(tested, "copy_key", "semi")
    return others.join(copies, "index", "anti", maintain_order="left").drop("index"), test
