"""What can go wrong around a command or a shared detector."""

import multiprocessing
import os
import resource
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest

from tests.capture.packets import handshake, pcap, timed
from tests.servers import EXAMPLES, python, running

PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
SCAN = "scan", EXAMPLES / "access.log"
pytestmark = pytest.mark.usefixtures("bartizan")  # for the compiled kernels


def test_ctrl_c_shows_what_was_found_and_leaves_no_half_written_file(log_line, tmp_path):
    output = "--output", tmp_path / "alerts.jsonl"
    with running(python("bartizan", "scan", "-", "--json", "--jobs", 1, *output), **PIPES) as scan:
        scan.stdin.write((log_line("/?q=%3Csvg+onload=alert(2)%3E") + log_line() * 70_000).encode())
        scan.stdin.flush()
        assert b"xss" in scan.stdout.readline()
        scan.send_signal(signal.SIGINT)
        errors = scan.stderr.read()
    assert (scan.returncode, list(tmp_path.iterdir())) == (130, [])
    assert b"Stopped early" in errors
    assert b"Traceback" not in errors


def test_ctrl_c_in_training_leaves_no_model(flows, tmp_path):
    flows(0).write_csv(table := tmp_path / "flows.csv")
    command = python("bartizan", "flows", "train", table, "--out", tmp_path / "model")
    with running(command, **PIPES) as training:
        assert b"Validating...\n" in training.stderr
        time.sleep(1)  # into JAX's compiler
        training.send_signal(signal.SIGINT)
        errors = training.stderr.read()
    assert (training.returncode, errors.strip(), list(tmp_path.iterdir())) == (130, b"", [table])


@pytest.mark.parametrize(
    "arguments", [SCAN, (*SCAN, "--json"), ("check", "a"), ("--help",)], ids=str
)
def test_standard_output_that_is_closed_or_full(arguments):
    run = partial(subprocess.run, python("bartizan", *arguments), stderr=subprocess.PIPE)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed, Path("/dev/full").open("wb") as full:
        done = run(stdout=closed)
        assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")
        done = run(stdout=full)
    assert done.returncode == 2
    assert done.stderr.endswith(b"No space left on device\n")
    assert b"Traceback" not in done.stderr


def test_a_full_disk_leaves_the_earlier_model_whole(bartizan, tmp_path):
    assert bartizan("tune", SCAN[1], "--out", tmp_path).returncode == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
    done = bartizan("tune", SCAN[1], "--out", tmp_path, "--seed", 1, preexec_fn=limit)
    assert (done.returncode, "cannot write a model" in done.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "arguments",
    [
        (*SCAN, "--output", "/proc/a.csv"),
        (*SCAN, "--html", "/proc/a.html"),
        ("flows", "extract", "-", "--output", "/proc/a.parquet"),
        ("flows", "baseline", "-", "--out", "/dev/null/model"),
    ],
    ids=str,
)
def test_an_unwritable_place_is_named(bartizan, arguments):
    done = bartizan(*arguments, stdin=pcap(timed(handshake())))
    assert done.returncode == 2
    assert "cannot write" in done.stderr
    assert arguments[-1] in done.stderr


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_detector_works_on_both_sides(detector):
    def check():
        assert detector.check_value("<svg onload=alert(2)>").attack == "xss"

    check()
    (child := multiprocessing.get_context("fork").Process(target=check)).start()
    check()
    child.join(60)
    assert child.exitcode == 0
