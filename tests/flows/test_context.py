import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from bartizan.flows.context import WINDOW, count_context, with_context

FLOWS = st.lists(
    st.tuples(
        st.integers(0, 12),
        st.sampled_from("ab"),
        st.sampled_from("abc"),
        st.integers(1, 3),
        st.booleans(),
    ),
    min_size=2,
    max_size=25,
)


def frame(flows):
    table = pl.DataFrame(
        flows,
        ["Timestamp", "Source IP", "Destination IP", "Destination Port", "Failed"],
        orient="row",
    )
    return table.with_columns((pl.col("Timestamp") * WINDOW // 4).cast(pl.Datetime("ms")))


def by_hand(flows, flow):
    for host, peer in ((1, 2), (2, 1)):
        recent = [
            other for other in flows if other[host] == flow[host] and 0 <= flow[0] - other[0] < 4
        ]
        yield len(recent)
        yield from (len({other[part] for other in recent}) for part in (3, peer))
        yield sum(other[4] for other in recent)


@given(FLOWS)
def test_counts_in_any_order(flows):
    assert count_context(frame(flows)).rows() == [tuple(by_hand(flows, flow)) for flow in flows]


@given(FLOWS, st.booleans())
def test_batches_change_nothing(flows, is_live):
    table = frame(sorted({flow[0]: flow for flow in flows}.values()) if is_live else flows)
    batches = table.iter_slices(1 if is_live else 13)
    assert pl.concat(with_context(batches, is_live)).equals(table.hstack(count_context(table)))
