import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "access.log"
XSS = "%3Csvg+onload=alert(2)%3E"


def test_the_example_log(bartizan):
    done = bartizan("scan", EXAMPLE)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr) == (0, "")
    assert ["sqli", "1", "500", "×1"] in rows
    assert ["203.0.113.66", "3", "500", "×1,", "404", "×1,", "403", "×1"] in rows
    assert ["/search", "1", "200", "×1"] in rows
    assert rows[-1][:2] == ["4", "alerts"]


def test_json_follows_the_common_schema(bartizan, log_line):
    log = (
        log_line() + log_line(f"/a?q={XSS}", status=404) + log_line(f"/?q={XSS}", "gw.example.net")
    )
    done = bartizan("scan", "-", "--json", "--fail-on-alert", stdin=log.encode())
    first, second = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert first["@timestamp"] == "2025-03-02T10:00:00+01:00"
    assert (first["event"]["kind"], first["event"]["type"]) == ("alert", ["info"])
    assert (first["rule"]["category"], first["bartizan"]["line"]) == ("xss", 2)
    assert first["url"] == {"original": f"/a?q={XSS}", "path": "/a", "query": f"q={XSS}"}
    assert first["http"] == {"request": {"method": "GET"}, "response": {"status_code": 404}}
    assert first["source"]["ip"] == "192.0.2.1"
    assert second["source"] == {"address": "gw.example.net"}


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_secrets_and_control_characters_never_reach_the_output(bartizan, log_line, options):
    log = (
        log_line(
            f"/a?q={XSS}&token=Hunter9&iban=Hunter9", referer="/?api_key=Hunter9", user="Hunter9"
        )
        + log_line(f"/a?password={XSS}Hunter9")
        + log_line(f"/\x1b[2J[red]\x9b?q={XSS}%1b]0;x%07\u202e", client="a\x1b[1m")
        + "junk \x1b[2J password=Hunter9\n"
    )
    done = bartizan("scan", "-", "--secret", "iban", *options, stdin=log.encode())
    shown = done.stdout + done.stderr
    assert "3 alerts" in shown
    assert "[red]" in shown
    assert "line 4: junk \\x1b[2J password=[redacted]" in shown
    assert "Hunter9" not in shown
    assert shown.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.log"], "missing.log: No such file"),
        (["."], "is a folder"),
        ([EXAMPLE, "--model", "nowhere"], "cannot read the model in nowhere"),
    ],
)
def test_bad_input_names_its_cause(bartizan, arguments, cause):
    done = bartizan("scan", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_one_bad_file_does_not_stop_the_others(bartizan, tmp_path):
    (tmp_path / "notes.txt").write_text("nothing like a log\n")
    done = bartizan("scan", "--json", tmp_path / "notes.txt", EXAMPLE)
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 4)
    assert "line 1: nothing like a log" in done.stderr


def test_a_closed_pipe_ends_the_scan_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "bartizan", "scan", "--json", EXAMPLE]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")
