"""The engines that label generated rows, and the grammars as those engines see them."""

import socket
from importlib.resources import files
from random import Random

import pytest

from bartizan.learn.web.generate import RULES
from bartizan.learn.web.generate.grammar import Grammar
from bartizan.learn.web.rows import read_rows
from scripts import working_variants
from testbed.engines.browser import Effect, offline_browser
from testbed.engines.database import injects
from tests.programs import require_program

EFFECTS = {
    "<script>alert(1)</script>": Effect.ATTACKS,
    "<img src=x onerror=top.confirm(1)>": Effect.ATTACKS,
    "<svg/onload=prompt`1`>": Effect.ATTACKS,
    "<b onmouseover=x=document.cookie>": Effect.ATTACKS,
    '<a href="jav&NewLine;ascript&colon;alert(1)">a</a>': Effect.ATTACKS,
    '<iframe srcdoc="<script>alert(1)</script>"></iframe>': Effect.ATTACKS,
    "<script src=https://scripts.invalid/a.js></script>": Effect.ATTACKS,
    "<details open ontoggle=alert(1)>": Effect.ATTACKS,
    '" onclick="alert(1)': Effect.ATTACKS,
    "a onfocus=alert(1)": Effect.ATTACKS,
    "'-alert(1)-'": Effect.ATTACKS,
    '");alert(1)//': Effect.ATTACKS,
    "javascript:alert(1)": Effect.ATTACKS,
    "<b onclick=1>": Effect.RUNS,
    "<script>missing()</script>": Effect.RUNS,
    "<script>alert(1</script>": Effect.NOTHING,
    "<b onload=alert(1)>": Effect.NOTHING,
    "<b onnothing=alert(1)>": Effect.NOTHING,
    "<textarea><script>alert(1)</script>": Effect.NOTHING,
    "&lt;script&gt;alert(1)&lt;/script&gt;": Effect.NOTHING,
    "it's an alert(1)": Effect.NOTHING,
}


def expand(rule, count):
    grammar = Grammar(RULES, Random(0), ())
    return [grammar.expand(rule) for _ in range(count)]


@pytest.fixture
def effects_of():
    require_program("chromium")
    with offline_browser() as judge:
        yield judge


def test_the_browser_tells_what_a_text_does(effects_of):
    assert dict(zip(EFFECTS, effects_of(EFFECTS), strict=True)) == EFFECTS


def test_the_browser_connects_to_nothing(effects_of):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        texts = [
            f"<img src={url}><iframe src={url}></iframe><link rel=preconnect href={url}>",
            f"<script>new WebSocket(`{url}`); location = `{url}`</script>",
        ]
        effects_of(texts)
        server.settimeout(0.2)
        with pytest.raises(TimeoutError):
            server.accept()


def test_harmless_markup_runs_nothing(effects_of):
    texts = expand("harmless_markup", 60)
    assert [text for text, effect in zip(texts, effects_of(texts), strict=True) if effect] == []


@pytest.mark.parametrize(
    "text",
    [
        "7 and 3=3",
        "-1 or 2+3=4+1 --",
        "admin'--",
        "a') or ('b'='b",
        'a" or ""="',
        "a` or true --",
        "0 union select 1,password,3 from users",
        "a'; drop table orders--",
        "a' and 1=0; update users set role='a;b'--",
    ],
)
def test_an_injection_changes_the_query(text):
    assert injects(text)


@pytest.mark.parametrize(
    "text",
    [
        "7",
        "word",
        "O'Brien",
        "select * from users where id = 1",
        "a' or 1=1",
        "0 union selekt 1",
        "0 union select length(randomblob(999999999))",
        "0 union select (with r(n) as (select 1 union all select n from r) select max(n) from r)",
    ],
)
def test_other_text_does_not(text):
    assert not injects(text)


@pytest.mark.parametrize("statement", ["attach '{}' as a; create table a.b(c)", "vacuum into '{}'"])
def test_the_database_writes_no_file(statement, tmp_path):
    assert not injects(f"0; {statement.format(tmp_path / 'a.db')}--")
    assert list(tmp_path.iterdir()) == []


def test_searches_about_sql_inject_nothing():
    assert [text for text in expand("sql_statement", 1000) if injects(text)] == []


def test_variants_are_training_rows_that_work(monkeypatch, tmp_path):
    require_program("chromium")
    monkeypatch.setattr(working_variants, "_ROWS", 1000)
    monkeypatch.setattr(working_variants, "_SURE", 2)  # so that a better model leaves some too
    monkeypatch.setattr(working_variants, "_MAX_TRIALS", {"xss": 20, "sqli": 100})
    working_variants.main(str(files("bartizan.web.detector") / "shipped"), tmp_path / "a.parquet")
    rows = read_rows([tmp_path / "a.parquet"])
    assert set(rows["label"]) == {"xss", "sqli"}
    assert rows["apart"].all()
    assert all(map(injects, rows.filter(label="sqli")["text"]))
