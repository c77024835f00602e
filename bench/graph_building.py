"""GCNXSS's graph building, beside the plain Python reference in `testbed`.

Usage: python -m bench.graph_building [FOLDER_OF_THE_PAPER'S_FILES]
"""

import sys
from pathlib import Path

from bartizan.learn.web.fitting import fit_epochs
from bartizan.learn.web.samples import samples_from_rows
from bartizan.papers.gcnxss import urls
from bartizan.papers.gcnxss.graphs import GraphBuilder
from bartizan.papers.gcnxss.methods import PAPER
from bartizan.papers.originals import DataFolder
from bartizan.web.payload.weights import assemble
from bench.timing import cpu_seconds, print_table
from testbed.plain_graphs import PlainGraphs


def _row(name: str, texts: list[str], builder: GraphBuilder, plain: PlainGraphs) -> list[str]:
    ours, theirs = (
        cpu_seconds(work, 5) / len(texts) * 1e6
        for work in (lambda: builder.build(texts), lambda: all(map(plain.build, texts)))
    )
    return [name, f"{ours:.2f} µs", f"{theirs:.1f} µs ({theirs / ours:.1f}x)"]


def compare(folder: Path | None) -> None:
    data_folder = DataFolder(folder, lambda *_: None)
    training, _, test = urls.split(urls.read_own(data_folder), seed=0)
    sets = {"its own test set": test, "deep-xss": urls.read_deep_xss(data_folder)}
    samples = list(samples_from_rows(urls.for_training(training), as_paper=True))
    tensors = next(fit_epochs(samples, PAPER, 0, None, lambda *_: None)).export()
    builder = GraphBuilder(assemble(PAPER.architecture, tensors))
    every = [text for rows in sets.values() for text in rows["text"]]
    plain = PlainGraphs(tensors, PAPER.architecture.window, every)
    print_table(
        ("A graph, from the URL", "Bartizan", "Plain Python"),
        (_row(name, rows["text"].to_list(), builder, plain) for name, rows in sets.items()),
    )


if __name__ == "__main__":
    compare(Path(sys.argv[1]) if sys.argv[1:] else None)
