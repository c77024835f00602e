"""Where alerts go as they are found: JSON at once, or the terminal at the end."""

import sys
from collections.abc import Iterable
from typing import Protocol

from bartizan.alerts import ecs, terminal
from bartizan.alerts.flow import FlowAlert
from bartizan.alerts.record import Alert
from bartizan.alerts.tally import Tally
from bartizan.cli.console import counted, err, out


class View(Protocol):
    wants_bar: bool
    tally: Tally

    def add(self, alerts: Iterable[Alert | FlowAlert]) -> None: ...
    def finish(self, totals: str) -> None: ...


class _JsonView:
    def __init__(self) -> None:
        self.wants_bar = not out.is_terminal  # alerts that stream onto the screen would tear it
        self.tally = Tally()

    def add(self, alerts: Iterable[Alert | FlowAlert]) -> None:
        for alert in alerts:
            sys.stdout.write(ecs.to_line(ecs.alert_document(alert)))
            self.tally.add(*alert.grouping())
        sys.stdout.flush()

    def finish(self, totals: str) -> None:
        err.print(totals, soft_wrap=True)


class _TerminalView:
    def __init__(self, most_shown: int) -> None:
        self.wants_bar, self.tally = True, Tally()
        self._most_shown = most_shown
        self._shown: list[Alert | FlowAlert] = []

    def add(self, alerts: Iterable[Alert | FlowAlert]) -> None:
        for alert in alerts:
            if len(self._shown) < self._most_shown:
                self._shown.append(alert)
            self.tally.add(*alert.grouping())

    def finish(self, totals: str) -> None:
        for alert in self._shown:
            out.print(terminal.show_alert(alert), soft_wrap=True)
        if hidden := self.tally.alerts - len(self._shown):
            out.print(f"{counted(hidden, 'more alert')}: raise --show, or use --json.\n")
        out.print(terminal.show_tally(self.tally), end="")
        out.print(totals, style="bold", soft_wrap=True)


def choose_view(as_json: bool, most_shown: int) -> View:
    return _JsonView() if as_json else _TerminalView(most_shown)
