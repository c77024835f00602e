"""Plots of a GAN's losses, and of its rows beside real rows."""

from collections.abc import Sequence

import numpy as np

from bartizan.alerts.escape import shorten
from bartizan.alerts.html.plots import Plot, histogram, line_plot
from bartizan.native.records import Array
from bartizan.tabular.scaler import signed_exp, signed_log

_BINS, _MAX_LABEL = 30, 12


def plot_losses(title: str, losses: Array) -> Plot:
    steps = np.arange(len(losses))
    lines = {"generator": (steps, losses[:, 0]), "critic": (steps, losses[:, 1])}
    return line_plot(title, ("step", "loss"), lines)


def _unlogged(position: float) -> str:
    value = float(signed_exp(np.array(position)))
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.2g}"


def _shares(real: Array, generated: Array, edges: Array) -> dict[str, Array]:
    both = {"real": real, "generated": generated}
    return {kind: np.histogram(own, edges)[0] / max(len(own), 1) for kind, own in both.items()}


def plot_likeness(
    name: str, real: Array, generated: Array, categories: Sequence[str] | None = None
) -> Plot:
    """A histogram of one feature, in real and in generated rows."""
    both = [own[~np.isnan(own)].astype(np.float32).astype(float) for own in (real, generated)]
    if categories:
        edges, names = np.arange(len(categories) + 1) - 0.5, dict(enumerate(categories))
        axes = "category, commonest first", "share of rows"

        def spell(index: float) -> str:
            return shorten(names.get(int(index), ""), _MAX_LABEL) if index % 1 == 0 else ""

        return histogram(name, axes, edges, _shares(both[0], both[1], edges), spell)
    logs = [signed_log(own) for own in both]
    edges = np.histogram_bin_edges(np.concatenate(logs), _BINS)
    axes = "value, on a log scale", "share of rows"
    return histogram(name, axes, edges, _shares(logs[0], logs[1], edges), _unlogged)
