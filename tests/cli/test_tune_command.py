import json
import tomllib
from itertools import islice, product
from random import Random
from urllib.parse import quote

import pytest

from bartizan import Detector
from bartizan.learn.web.tuning.survey import LIKELY, survey
from bartizan.web.logs.files import LogFile
from bartizan.web.policy.policy import Policy

NOUNS = ["orders", "users", "items", "tasks", "notes", "teams", "files", "posts", "tags", "events"]


@pytest.fixture(scope="module")
def filters(detector):
    """A site's own query language, which the shipped model half takes for SQL injection.

    Which language that is depends on the model, so many are tried, the least like an attack first.
    """

    def is_doubtful(text):
        verdict = detector.check_url(f"/list?f={quote(text)}")
        return verdict.attack == "sqli" and verdict.score < LIKELY

    names = [f"{noun}{end}" for noun in NOUNS for end in ("", "_id", ".name", ".count")]
    triples = Random(0).sample(list(product(names, repeat=3)), 3000)
    tests = (" is ", " between ", " in ", " like ", ">", "<", "!=", " = ", "=")
    for joint, mark, test in product(("and not", "and", "&&", "or"), ("'", '"', "')", ""), tests):
        texts = (f"{one}{mark} {joint} {two}{test}{mark}{three}" for one, two, three in triples)
        if len(doubtful := list(islice(filter(is_doubtful, texts), 60))) == 60:
            return doubtful
    pytest.fail("the model is in doubt about none of these languages")


@pytest.fixture
def visit(log_line):
    def lines(client, target, pages=6, status=200):
        return log_line("/", client) * pages + log_line(target, client, status)

    return lines


def test_only_regular_visitors_vouch_for_a_text(detector, filters, visit, tmp_path):
    def taught(clients, *more, **conduct):
        visits = (
            visit(f"10.0.0.{n}", f"/list?f={quote(filters[n])}", **conduct) for n in range(clients)
        )
        (tmp_path / "log").write_text("".join([*visits, *more]))
        return len(survey(detector, [LogFile.at(str(tmp_path / "log"))]).false_alarms())

    assert taught(6) == 6
    assert taught(4) == 0
    assert taught(50, pages=1) == 0  # a botnet
    assert taught(6, status=500) == 0
    assert taught(6, visit("10.0.0.0", "/?q=%3Cscript%3Ealert(1)%3C/script%3E")) == 5


def test_a_field_that_carries_code_teaches_nothing(detector, filters, visit, tmp_path):
    queries = [f"{noun}' or {n}={n} and sleep({n})#" for n, noun in enumerate(NOUNS)]
    visits = (
        visit(f"10.0.0.{n}", f"/list?f={quote(text)}") for n, text in enumerate(filters + queries)
    )
    (tmp_path / "log").write_text("".join(visits))
    assert not survey(detector, [LogFile.at(str(tmp_path / "log"))]).false_alarms()


def test_tuning_quiets_a_site_and_keeps_its_attacks(
    bartizan, detector, filters, visit, log_line, tmp_path
):
    usual = [visit(f"10.0.1.{n}", f"/list?f={quote(text)}") for n, text in enumerate(filters)]
    script = "<p>Our {}</p><script>document.write('<img src=x onerror=hide(this)>')</script>".format
    assert detector.check_value(script("other")).score >= LIKELY
    pages = {f"10.2.{n}.1": f"/edit/{n}?html={quote(script(word))}" for n, word in enumerate(NOUNS)}
    editors = [
        visit(client, page) + log_line("/site.css", client, referer=f"https://site.example{page}")
        for client, page in pages.items()
    ]
    payloads = ("1' union select 1,version()-- ", "1' or '1'='1'-- ", "../../../etc/passwd")
    attacks = [visit("203.0.113.66", f"/list?f={quote(text)}", pages=20) for text in payloads]
    (log := tmp_path / "access.log").write_text("".join(usual + editors + attacks))
    done = bartizan("tune", log, "--out", tmp_path / "site")
    assert done.returncode == 0, done.stderr

    suggested = done.stdout[done.stdout.index("[[exclude]]") : done.stdout.index("Wrote")]
    query, echo = tomllib.loads(suggested)["exclude"]
    assert (query["path"], query["field"], query["classes"][0]) == ("/edit/*", "query.html", "xss")
    assert echo == {"field": "header.Referer.query.html", "classes": query["classes"]}
    assert Detector.load(tmp_path / "site").check_value(script("other")).attack == "xss"
    (policy := tmp_path / "policy.toml").write_text(f'model = "site"\n{suggested}')
    assert Policy.read(policy).exclude
    alerts = bartizan("scan", log, "--config", policy, "--json").stdout.splitlines()
    assert [json.loads(alert)["source"]["ip"] for alert in alerts] == ["203.0.113.66"] * 3


def test_with_nothing_to_teach_it_says_why_and_writes_no_model(bartizan, filters, visit, tmp_path):
    visits = (visit(f"10.0.{n}.1", f"/list?f={quote(filters[n])}", pages=1) for n in range(30))
    (log := tmp_path / "access.log").write_text("".join(visits))
    done = bartizan("tune", log, "--out", tmp_path / "site")
    assert done.returncode == 0
    assert "30  its client made under 5 ordinary requests" in done.stdout
    assert "no model was written" in done.stdout
    assert not (tmp_path / "site").exists()
