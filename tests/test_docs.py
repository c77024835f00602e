"""What the docs and the help texts tell a user to type."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from bartizan.cli import app
from bartizan.learn.web.presets import PRESETS
from tests.flows.traffic import as_capture, connections

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# They never end, or need other machines or the papers' data. Each has tests of its own.
ONLY_PARSED = re.compile(r"://|--follow|^serve|^reproduce")


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text(), re.DOTALL)


def typed(text):
    return re.findall(
        r"(?m)(?:^|\$ |\| |Example: (?:\S+=\S+ )?)bartizan (.*?)(?: +(?:#|>>?) .*)?$", text
    )


def commands(group):
    yield group
    for command in getattr(group, "commands", {}).values():
        yield from commands(command)


def parse(line):
    command, words = typer.main.get_command(app), shlex.split(line)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    return command.make_context("bartizan", words)


@pytest.fixture
def users_files(tmp_path, monkeypatch, flows, urls):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(
        PRESETS, "default", replace(PRESETS["default"], min_generated=500, min_steps=50)
    )
    shutil.copytree(ROOT / "examples", "examples")
    for folder in ("logs", "corpus", "papers"):
        Path(folder).mkdir()
    for name in ("access.log", "logs/access.log", "policy.toml"):
        shutil.copy(f"examples/{Path(name).name}", name)
    scanned = CliRunner().invoke(app, ["scan", "access.log", "--json"], catch_exceptions=False)
    Path("alerts.jsonl").write_text(scanned.stdout)
    for seed, day in enumerate(("monday", "tuesday")):
        Path(f"{day}.pcap").write_bytes(as_capture(connections(seed)))
    for seed, name in enumerate(("labelled", "monday", "tuesday", "today")):
        flows(seed, benign=300).write_csv(f"{name}.csv")
    for seed in range(3):
        attacks, traffic = (rows["text", "label", "form"] for rows in urls(150, seed))
        attacks.write_parquet(f"corpus/attacks{seed}.parquet")
        traffic.write_parquet(f"corpus/traffic{seed}.parquet")
    attacks.write_csv("attacks.csv")
    for name in ("traffic", "other-traffic"):
        traffic.write_parquet(f"{name}.parquet")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh|console")], ids=lambda page: page.name
)
@pytest.mark.usefixtures("users_files")
def test_a_pages_commands_work_in_their_order(page):
    for line in typed("".join(blocks(page, "sh|console")).replace("/var/log/nginx", "logs")):
        parse(line)
        if not ONLY_PARSED.search(line):
            words = [
                str(match)
                for word in shlex.split(line)
                for match in (sorted(Path().glob(word)) if "*" in word else [word])
            ]
            done = CliRunner().invoke(app, words, catch_exceptions=False)
            assert done.exit_code == 0, f"{line}\n{done.output}"


def test_the_readme_shows_real_output(bartizan):
    (shown,) = blocks(ROOT / "README.md", "console")
    printed = bartizan(*shlex.split(*typed(shown)), cwd=ROOT).stdout.split()
    for part in re.sub(r"\(\S+ s\)\.", "", shown.rpartition("$ ")[2].partition("\n")[2]).split(
        "...\n"
    ):
        assert " ".join(part.split()) in " ".join(printed)


@pytest.mark.parametrize(
    "command", list(commands(typer.main.get_command(app))), ids=lambda one: one.name or "bartizan"
)
@pytest.mark.usefixtures("users_files")
def test_every_help_has_an_example_that_parses(command):
    (line,) = typed(command.help)
    assert (command.name or "") in line
    parse(line)


@pytest.mark.parametrize(
    "code", [pytest.param(code, id=page.name) for page in PAGES for code in blocks(page, "python")]
)
def test_a_snippet_runs_and_its_assertions_hold(code):
    exec(code, {"__name__": "__main__"})


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
