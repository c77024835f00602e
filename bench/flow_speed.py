"""Speed of GAN training and of `flows detect`.

Usage: python -m bench.flow_speed FLOW_DATA_FOLDER [step] [detect]
"""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from bench.flow_tables import WEB_ATTACKS
from bench.timing import cpu_seconds, print_table, run_bartizan, run_python, run_sections

STEPS = 100
UNITS = 78
ROWS = 5_000_000
ALERT_SHARE = 0.001


def step(_: Path) -> None:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])  # before either library counts its threads
    import torch

    from bartizan.learn.tabular.gan.presets import PRESETS, VARIANTS
    from bartizan.learn.tabular.gan.trainer import train_gan
    from bench.torch_gan import make_step

    torch.set_num_threads(1)
    random, preset = np.random.default_rng(0), replace(PRESETS["paper"], steps=STEPS)
    rows = random.random((456, UNITS), np.float32)
    torch_step = make_step(rows, preset)
    # The median of three leaves out the first run, which compiles.
    ours = cpu_seconds(lambda: train_gan([rows], VARIANTS["cwgan-gp"], preset, random)) / STEPS
    peer = cpu_seconds(lambda: [torch_step() for _ in range(STEPS)]) / STEPS
    print_table(
        ("One core", "Bartizan", "Eager PyTorch"),
        [("a `paper` step", f"{ours * 1e3:.1f} ms", f"{peer * 1e3:.1f} ms ({peer / ours:.1f}x)")],
    )
    os.sched_setaffinity(0, cores)


def _mix(rows: pl.DataFrame, count: int, alert_share: float) -> pl.DataFrame:
    random, is_attack = np.random.default_rng(0), (rows["Label"] != "BENIGN").to_numpy()
    chances = np.where(
        is_attack, alert_share / is_attack.sum(), (1 - alert_share) / (~is_attack).sum()
    )
    return rows.drop("Label")[random.choice(rows.height, count, p=chances)]


def detect(data: Path) -> None:
    rows, results = pl.read_csv(data / WEB_ATTACKS), []
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        run_bartizan(
            "flows", "train", data / WEB_ATTACKS, "--binary", "--out", folder, cores=2, repeats=1
        )
        for name, count, alert_share in (
            ("a.csv", 1000, ALERT_SHARE),
            ("a.csv", ROWS // 10, ALERT_SHARE),
            ("a.csv", ROWS, ALERT_SHARE),
            ("a.parquet", ROWS, ALERT_SHARE),
            ("a.csv", ROWS // 50, 1),
        ):
            table, mixed = folder / name, _mix(rows, count, alert_share)
            mixed.write_csv(table) if table.suffix == ".csv" else mixed.write_parquet(table)
            ours = run_bartizan("flows", "detect", folder, table, "--json", cores=2)
            bare = run_python("-m", "bench.bare_predict", folder, table, cores=2)
            results.append((
                f"{count:,} rows of {table.suffix[1:]}, {alert_share:.1%} attacks",
                f"{ours.wall:.1f} s", f"{count / ours.wall:,.0f}", f"{ours.megabytes:,.0f} MB",
                f"{bare.wall:.1f} s, {bare.megabytes:,.0f} MB", f"{ours.wall / bare.wall:.2f}",
            ))  # fmt: skip
    print_table(
        (
            "`flows detect --json`",
            "Wall",
            "Rows a second",
            "Peak memory",
            "Bare read and predict",
            "Ratio",
        ),
        results,
    )


if __name__ == "__main__":
    run_sections(step, detect)
