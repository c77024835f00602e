import json
import shutil
import subprocess
from itertools import takewhile

import pytest

from bartizan.files.streams import Stream
from bartizan.files.streams.follow import follow
from testbed.servers import EXAMPLES, python, running


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "access.log").write_text("one\n")
    return path


@pytest.fixture
def news(log):
    """Each call gives what has been read since the last."""
    growth = follow([Stream.at(str(log))])
    yield lambda: b"".join(one.data for one in takewhile(bool, growth)).decode()
    growth.close()


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_renamed_file_is_read_on_beside_the_new_one(log, news):
    assert news() == "one\n"
    old = log.rename(f"{log}.1")
    append(old, "two\n")
    assert news() == "two\n"
    log.write_text("three\n")
    assert news() == "three\n"
    append(old, "late\n")
    assert (news(), news()) == ("late\n", "")


def test_lines_that_only_the_copy_has_are_not_lost(log, news):
    assert news() == "one\n"
    append(log, "two\n")
    shutil.copy(log, f"{log}.1")
    log.write_text("three is longer than all before it\n")
    assert news() == "two\nthree is longer than all before it\n"


def test_a_truncated_file_starts_again(log, news):
    assert news() == "one\n"
    log.write_text("")
    assert news() == ""
    append(log, "one\n")
    assert news() == "one\n"


def test_the_systemd_units_command_alerts_as_lines_are_completed(bartizan, log, log_line, tmp_path):
    unit = dict(
        line.partition("=")[::2]
        for line in (EXAMPLES / "bartizan-scan.service").read_text().splitlines()
    )
    words = unit["ExecStart"].replace("/var/lib/bartizan", str(tmp_path)).split()
    command = python(*words[1:-1], log, "--output", tmp_path / "alerts.csv")
    old = log_line("/old?q=%3Csvg+onload=alert(2)%3E")
    new = old.replace("2025", "2125").replace("old", "new")
    log.write_text(old + new + new[:70])
    with running(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["bartizan"]["line"] == 2
        append(log, new[70:])
        assert json.loads(process.stdout.readline())["bartizan"]["line"] == 3
        process.terminate()
        rest, errors = process.communicate()
    assert (process.returncode, rest) == (0, b"")
    assert errors.splitlines()[-1].startswith(b"2 alerts in 3 lines")
    assert (tmp_path / "alerts.csv").read_text().count("/new?q=") == 2
