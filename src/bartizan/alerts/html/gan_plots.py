"""How a GAN's training went, and how like the real rows its own are."""

import numpy as np

from bartizan.alerts.html.plots import Plot, histogram, line_plot
from bartizan.flows.scaler import signed_exp, signed_log
from bartizan.native.records import Array

_BINS = 30


def plot_losses(title: str, losses: Array) -> Plot:
    steps = np.arange(len(losses))
    lines = {"generator": (steps, losses[:, 0]), "critic": (steps, losses[:, 1])}
    return line_plot(title, ("step", "loss"), lines)


def _unlogged(position: float) -> str:
    value = float(signed_exp(np.array(position)))
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.2g}"


def plot_likeness(name: str, is_category: bool, real: Array, generated: Array) -> Plot:
    both = {"real": real.astype(float), "generated": generated.astype(np.float32).astype(float)}
    both = {kind: signed_log(values[~np.isnan(values)]) for kind, values in both.items()}
    edges = np.histogram_bin_edges(np.concatenate(list(both.values())), _BINS)
    shares = {
        kind: np.histogram(values, edges)[0] / max(len(values), 1) for kind, values in both.items()
    }
    axes = "category, commonest first" if is_category else "value, on a log scale", "share of rows"
    return histogram(name, axes, edges, shares, _unlogged)
