import polars as pl
import pytest

from bartizan.learn.web.fitting import fit_epochs
from bartizan.learn.web.presets import PRESETS
from bartizan.learn.web.samples import samples_from_rows
from bartizan.papers.gcnxss.graphs import GraphBuilder
from bartizan.web.payload.graph import FIRST
from bartizan.web.payload.weights import assemble
from testbed.plain_graphs import PlainGraphs


def test_the_kernels_build_the_graphs_of_the_plain_reference(urls):
    rows, preset = pl.concat(urls(300)), PRESETS["paper"]
    untrained = next(
        fit_epochs(list(samples_from_rows(rows, True)), preset, 0, None, lambda *_: None)
    )
    tensors, linked = untrained.export(), 0
    plain = PlainGraphs(tensors, preset.architecture.window, rows["text"])
    builder = GraphBuilder(assemble(preset.architecture, tensors))
    for url in rows["text"]:
        ids, edges = plain.build(url)
        graph = builder.build([url])[0]
        assert graph["ids"][FIRST : FIRST + len(ids)].tolist() == ids
        weights = graph["edges"].T[FIRST : FIRST + len(ids), : graph["window"]]
        built = {(n, n - d): weights[n, d] for n, d in zip(*weights.nonzero(), strict=True)}
        assert built == pytest.approx(edges, rel=1e-5)
        linked += len(edges) > len(ids)
    assert linked > 200
