from bartizan.alerts.flow import Endpoint, FlowAlert
from bartizan.alerts.sources import Sources


def test_a_strong_source_outlasts_any_number_of_weak_ones():
    actors = Sources()
    for row, (source, score) in enumerate([("a", 0.9), *((str(n), 0.6) for n in range(9000))] * 2):
        ends = Endpoint(source, None), Endpoint("b", row)
        actors.add(FlowAlert("file", row, "anomaly", score, [], None, *ends, None))
    (first,) = actors.strongest(1)
    assert (first.strongest.source.address, first.alerts, first.ports) == ("a", 2, {0, 9001})
    assert len(actors) <= 2000
