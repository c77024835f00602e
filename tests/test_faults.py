"""What can go wrong around a command or a shared detector."""

import multiprocessing
import signal
import subprocess

import pytest
import typer

from bartizan.cli import app
from tests.servers import python, running


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


@pytest.mark.parametrize(
    "command", list(commands(typer.main.get_command(app))), ids=lambda one: one.name
)
def test_every_command_has_an_example(command):
    assert f" {command.name}" in command.help.partition("Example: ")[2]


def test_ctrl_c_shows_what_was_found_and_leaves_no_half_written_file(bartizan, log_line, tmp_path):
    command = python(
        "bartizan", "scan", "-", "--json", "--output", tmp_path / "alerts.jsonl", "--jobs", 1
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with running(command, **pipes) as process:
        process.stdin.write(
            (log_line("/?q=%3Csvg+onload=alert(2)%3E") + log_line() * 70_000).encode()
        )
        process.stdin.flush()
        assert b"xss" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        errors = process.stderr.read()
    assert (process.returncode, list(tmp_path.iterdir())) == (130, [])
    assert b"Stopped early" in errors
    assert b"Traceback" not in errors


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_detector_works_on_both_sides(detector):
    def check():
        assert detector.check_value("<svg onload=alert(2)>").attack == "xss"

    check()
    (child := multiprocessing.get_context("fork").Process(target=check)).start()
    check()
    child.join(60)
    assert child.exitcode == 0
