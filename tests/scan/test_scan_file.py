import bz2
import gzip
import random

import pytest

from bartizan import InputError
from bartizan.logs.chunks import MAX_LINE, LogFile
from bartizan.scan.chunk import Coverage
from bartizan.scan.file import scan_file

ATTACK = "/?q=%3Csvg+onload=alert(2)%3E"


@pytest.fixture
def scan(detector, tmp_path):
    def run(content, jobs=2, alerts=None):
        path, coverage, alerts = (
            tmp_path / "access.log",
            Coverage(),
            [] if alerts is None else alerts,
        )
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        for found in scan_file(detector, LogFile(str(path)), jobs, coverage):
            alerts += found
        return alerts, coverage

    return run


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_line_numbers_hold_across_chunks(scan, log_line, jobs, pack):
    attacked = sorted(random.Random(0).sample(range(1, 50_001), 40))
    lines = [log_line(ATTACK if n in attacked else f"/a?n={n}") for n in range(1, 50_001)]
    alerts, coverage = scan(pack("".join(lines).encode()), jobs)
    assert [alert.line for alert in alerts] == attacked
    assert coverage == Coverage(lines=50_000, parsed=50_000)


def test_line_ends_change_nothing(scan, log_line):
    text = log_line(ATTACK) + "\n" + log_line() + log_line(ATTACK).rstrip()
    alerts, coverage = scan(text)
    assert [alert.line for alert in alerts] == [1, 4]
    assert scan("\ufeff" + text.replace("\n", "\r\n")) == (alerts, coverage)
    assert scan(text.replace("\n", "\r")) == (alerts, coverage)


@pytest.mark.parametrize(
    ("part", "text", "field"),
    [
        ("target", r"/?q=\x22><svg/onload=alert(2)>", "query.q"),
        ("target", r"/?q=\" onfocus=\"alert(2)", "query.q"),
        ("referer", "https://a.example" + ATTACK, "header.Referer.query.q"),
        ("agent", "<script>alert(2)</script>", "header.User-Agent"),
        ("agent", 'curl/8" "<script>alert(2)</script>', "extra"),
        ("user", "<script>alert(2)</script>", "user"),
    ],
)
def test_every_part_of_a_line_is_inspected(scan, log_line, part, text, field):
    (alert,), _ = scan(log_line(**{part: text}))
    assert (alert.attack, [finding.field for finding in alert.findings]) == ("xss", [field])


def test_noise_is_counted_and_still_searched(scan, log_line):
    noise = (
        b"\x16\x03\x01\x00\xff\xfe\x00\n"
        + b"~!\n"
        + b"oops <script>alert(2)</script> token=Hunter9\n"
    )
    alerts, coverage = scan(log_line().encode() + noise + log_line(ATTACK).encode())
    assert [(alert.line, alert.findings[0].field) for alert in alerts] == [
        (4, "line"),
        (5, "query.q"),
    ]
    assert (coverage.parsed, coverage.unparsed.count) == (2, 3)
    assert [line for line, _ in coverage.unparsed.examples] == [2, 3, 4]
    assert "Hunter9" not in repr((alerts, coverage))


def test_a_very_long_line_is_reported_and_the_scan_goes_on(scan, log_line):
    alerts, coverage = scan(log_line(ATTACK + "a" * 3 * MAX_LINE) + log_line(ATTACK))
    assert [(alert.line, alert.complete) for alert in alerts] == [(1, False), (2, True)]
    assert coverage.incomplete.count == 1


def test_a_truncated_gzip_gives_its_alerts_and_then_fails(scan, log_line):
    lines = log_line(ATTACK) + "".join(log_line(f"/{n}") for n in range(2000))
    alerts = []
    with pytest.raises(InputError, match="truncated"):
        scan(gzip.compress(lines.encode())[:-2000], alerts=alerts)
    assert [alert.line for alert in alerts] == [1]


def test_a_file_name_from_grep_is_no_attack(scan, log_line):
    assert scan("/var/log/nginx/access.log:" + log_line())[0] == []


def test_another_archive_is_not_scanned_as_noise(scan, log_line):
    with pytest.raises(InputError, match="not with gzip"):
        scan(bz2.compress(log_line(ATTACK).encode()))


def test_an_empty_file_is_fine_but_an_unknown_format_is_not(scan):
    assert scan("") == ([], Coverage())
    with pytest.raises(InputError, match="known format"):
        scan("time,level,message\n1,info,started\n")
