import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bartizan.native.keyed_table import KeyedTable
from bartizan.native.records import Long


class Count:
    count: Long


@given(st.lists(st.tuples(st.integers(0, 3000), st.booleans()), max_size=5))
def test_it_counts_as_a_dictionary_does(steps):
    table, expected, random = KeyedTable(Count), {}, np.random.default_rng(0)
    for size, drops_repeated in steps:
        keys = random.integers(-2000, 2000, size) << 40
        rows = table.rows(keys)
        np.add.at(table.records["count"], rows, 1)
        for key in keys.tolist():
            expected[key] = expected.get(key, 0) + 1
        if drops_repeated:
            table.keep(table.records["count"] == 1)
            expected = {key: count for key, count in expected.items() if count == 1}
    assert table.records["count"].tolist() == list(expected.values())
    assert table[np.array(list(expected), np.int64)]["count"].tolist() == list(expected.values())
