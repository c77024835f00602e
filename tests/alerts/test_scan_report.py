"""The report of a scan, in a real browser."""

from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from bartizan.alerts.html.scan_report import ScanReport
from bartizan.native.texts import Texts
from bartizan.web.logs.chunks import LineChunker
from bartizan.web.scan.scanner import Scanner
from testbed.servers import find_program
from tests.programs import require_program

BREAKOUT = "</script><img src=//127.0.0.1:1/x onerror=alert(1)><script>alert(2)</script><!--"


@pytest.fixture(scope="module")
def browser():
    require_program("chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_program("chromium"), args=quiet)


@pytest.fixture
def visit(browser):
    """Open a page. By the test's end, it must have raised no dialog, error or request."""
    page, events = browser.new_page(), []

    def open_page(path):
        page.goto(path.as_uri())
        return page

    for kind in ("dialog", "pageerror", "console"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: request.url.startswith("file:") or events.append(request))
    yield open_page
    page.close()
    assert events == []


def test_a_scan_as_a_page(bartizan, visit, log_line, tmp_path):
    scanner = (log_line(f"/item?id={n}'+or+'1'='1", "203.0.113.66", 404) for n in range(300))
    hostile = log_line(f"/{BREAKOUT}?q={quote(BREAKOUT)}", agent=BREAKOUT)
    log = "".join(
        [
            *scanner,
            hostile,
            log_line("/?password=%3Csvg+onload=Hunter9(1)%3E", status=403),
            BREAKOUT[:9],
        ]
    )
    bartizan("scan", "-", "--html", tmp_path / "page.html", stdin=log.encode())
    assert "Hunter9" not in (tmp_path / "page.html").read_text()
    page = visit(tmp_path / "page.html")
    items = page.locator("#alerts > *")
    assert "onerror=alert(1)" in items.first.inner_text()  # it was answered with 200
    assert page.locator("img").count() == 0
    assert items.first.locator("mark").count() > 0
    assert page.locator("#clients tr").nth(1).inner_text().split() == ["203.0.113.66", "300", "0"]
    assert "1 line could not be parsed" in page.locator(".gaps").inner_text()

    page.get_by_text("Campaign from 203.0.113.66: 300 alerts").click()
    expect(page.locator("details article")).to_have_count(50)
    page.get_by_text("Show more").click()
    expect(page.locator("details article")).to_have_count(100)
    page.fill("#search", "ID=299")
    expect(items).to_have_count(1)
    page.fill("#search", "")
    page.select_option("#status", "4")
    page.locator("#clients").get_by_text("192.0.2.1").click()
    expect(items).to_have_count(1)
    assert "query.password secret" in items.inner_text()


START = datetime(2025, 3, 2, tzinfo=UTC)


def test_100_000_alerts_put_few_elements_on_the_page(detector, visit, log_line, tmp_path):
    line, report = log_line("/?q=../../etc/passwd").split(" ", 1)[1], ScanReport()
    log = "".join(f"10.0.{n % 97}.{n % 251} {line}" for n in range(100_000))
    for chunk in LineChunker(None).feed(log.encode()):
        for table in Scanner(detector).scan("a.log", chunk).tables:
            table.time = Texts.of(f"{START + timedelta(seconds=n)}" for n in table.line.tolist())
            report.add(table)
    report.write(tmp_path / "page.html", "", [])
    page = visit(tmp_path / "page.html")
    assert page.locator("#count").inner_text().startswith("100,000 alerts")
    assert page.locator("*").count() < 3000
    page.fill("#search", "10.0.96.250")
    expect(page.locator("#count")).to_contain_text("4 alerts")
