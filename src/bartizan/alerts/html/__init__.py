"""Self-contained HTML reports: no script, nothing from the network, and all text escaped."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from bartizan import __version__, store
from bartizan.alerts.escape import printable
from bartizan.alerts.grid import Grid
from bartizan.alerts.html.plots import Plot
from bartizan.errors import InputError


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    grids: Sequence[Grid] = ()
    plots: Sequence[Plot] = ()


def write_report(path: Path, title: str, summary: str, sections: Sequence[Section]) -> None:
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(str(value)),
    )
    page = templates.get_template("report.html").render(
        title=title, summary=summary, sections=sections, version=__version__
    )
    try:
        store.write_whole(path, page.encode("utf-8", "replace"))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
