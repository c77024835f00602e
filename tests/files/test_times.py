from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bartizan.files.tables.times import parse_times
from bartizan.files.times import parse_time
from bartizan.native.texts import Texts
from bartizan.web.logs.times import to_iso

SPELLINGS = [
    "%Y-%m-%dT%H:%M:%S.%f%z",
    "%Y-%m-%d %H:%M:%S",
    "%Y/%m/%d %I:%M:%S %p",
    "%d/%b/%Y:%H:%M:%S %z",
    "%d %b %Y %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%d/%m/%Y %H:%M:%S.%f",
]


@given(st.datetimes(datetime(2002, 1, 1), datetime(2099, 1, 1)), st.sampled_from(SPELLINGS))
def test_a_log_and_a_table_read_a_time_alike(moment, spelling):
    moment = moment.replace(tzinfo=UTC, microsecond=moment.microsecond * ("%f" in spelling))
    text = moment.strftime(spelling)
    assert parse_time(text, day_first=True) == moment
    assert parse_times(pl.Series([text, None, "soon"]), True).to_list() == [moment, None, None]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("14/03/2025 9:00", 14),
        ("3/14/2025 9:00", 14),
        ("2/3/2025 9:00", None),
        ("2.3.25 9:00", None),
    ],
)
def test_the_order_of_a_date_is_never_guessed(text, day):
    assert parse_time(text) == (day and datetime(2025, 3, day, 9, tzinfo=UTC))


@given(st.text("0123456789/.-: TAPMar+Z²", max_size=30))
def test_any_text_is_a_time_or_none(text):
    assert parse_time(text) is None or parse_time(text).tzinfo
    assert parse_times(pl.Series([text]), False).len() == 1


@given(st.lists(st.tuples(st.datetimes(), st.sampled_from([*SPELLINGS, "%H:%M:%S", "[%Y:%M:%S"]))))
def test_a_logs_column_gives_what_each_of_its_times_does(pairs):
    texts = [moment.replace(tzinfo=UTC).strftime(spelling) for moment, spelling in pairs]
    texts += ["1740909600.5", "", "2025-03-02 10:61:00", "2025-03-02T10:07+01:02:03"]
    texts += ["02/Mar/2025:10:30 +0000", "2025-03-02:10:30", "2025-03-02T10+05:30:15"]
    times = (parse_time(text) for text in texts)
    assert to_iso(Texts.of(texts)).tolist() == [time.isoformat() if time else "" for time in times]


@pytest.mark.parametrize("cells", [[], [None]])
def test_a_column_with_no_cells_is_still_one_of_times(cells):
    times = parse_times(pl.Series(cells, dtype=pl.String), False)
    assert (times.to_list(), times.dtype) == (cells, pl.Datetime("us", "UTC"))
