"""The paper's three data sets, as frames of `text` and `attack`."""

import numpy as np
import polars as pl

from bartizan.errors import InputError
from bartizan.files.tables import TableFile
from bartizan.learn.web.rows import BENIGN, as_rows
from bartizan.learn.web.tokenise import split_texts
from bartizan.papers.originals import DataFolder

_MIN_ROWS = 10


def _lines(data_folder: DataFolder, attacks: str, benign: str) -> pl.DataFrame:
    parts = []
    for name in (attacks, benign):
        lines = filter(bytes.strip, data_folder.path(name).read_bytes().splitlines())
        texts = [line.decode("utf-8-sig", "replace") for line in lines]
        if len(texts) < _MIN_ROWS:
            raise InputError(f"{name} has {len(texts)} lines, and at least {_MIN_ROWS} are needed")
        parts.append(pl.DataFrame({"text": texts, "attack": name == attacks}))
    return pl.concat(parts)


def read_own(data_folder: DataFolder) -> pl.DataFrame:
    """Read the set that the paper trains on."""
    return _lines(data_folder, "xss-200000.txt", "good-xss-200000.txt")


def read_deep_xss(data_folder: DataFolder) -> pl.DataFrame:
    return _lines(data_folder, "xssed.csv", "dmzo_nomal.csv")  # lines, whatever their names say


def read_kaggle(data_folder: DataFolder) -> pl.DataFrame:
    file = TableFile(str(data_folder.path("XSS_dataset.csv")))
    places = {name.lower(): place for place, name in enumerate(file.header)}
    if not {"sentence", "label"} <= places.keys():
        raise InputError(f"{file.name} needs the columns Sentence and Label; it has {file.header}")
    columns = {places["sentence"]: "text", places["label"]: "attack"}
    rows = pl.concat(file.batches(columns, numeric=["attack"]))
    return rows.select(pl.col("text").fill_null(""), pl.col("attack") == 1).drop_nulls()


def decode(texts: pl.Series) -> list[bytes]:
    return [field.text for (field,) in split_texts(texts.to_list(), "url", as_paper=True)]


def generalise(texts: pl.Series) -> pl.Series:
    """Decoded, in lower case, and with each run of digits as 0."""
    decoded = pl.Series(
        [text.decode("utf-8", "replace") for text in decode(texts)], dtype=pl.String
    )
    return decoded.str.to_lowercase().str.replace_all(r"\d+", "0")


def has_query(texts: pl.Series) -> pl.Series:
    return texts.str.contains("?", literal=True)


def without_leaks(urls: pl.DataFrame) -> pl.DataFrame:
    """Keep the distinct URLs that have a query.

    Every attack has a query and few benign URLs do, so a `?` alone would give away the label.
    """
    queries = urls.filter(has_query(urls["text"]))
    return queries.filter(generalise(queries["text"]).is_first_distinct())


def split(urls: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Training, validation and test rows, 6:2:2."""
    order, fifth = np.random.default_rng(seed).permutation(urls.height), urls.height // 5
    training = urls[order[2 * fifth :]]
    if min(training["attack"].sum(), (~training["attack"]).sum()) < _MIN_ROWS:
        raise InputError(f"training needs {_MIN_ROWS} attacks and benign URLs that have a query")
    return training, urls[order[:fifth]], urls[order[fifth : 2 * fifth]]


def for_training(urls: pl.DataFrame) -> pl.DataFrame:
    """Convert to labelled rows, as `bartizan train` reads them."""
    label = pl.when("attack").then(pl.lit("xss")).otherwise(pl.lit(BENIGN))
    return as_rows(urls.select("text", label=label, form=pl.lit("url")), "paper")
