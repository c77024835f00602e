"""What the user sees of a scan: progress, alerts, and what was not read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import perf_counter

from bartizan.alerts.escape import printable, shorten
from bartizan.alerts.record import headings
from bartizan.cli.alert_views import View, warn_of_time
from bartizan.cli.console import complain, counted, err, progress_bar, warn
from bartizan.errors import InputError
from bartizan.logs.files import LogFile
from bartizan.logs.records import NotALogError
from bartizan.scan.coverage import Coverage, Oddities, Scanned

_MAX_EXAMPLE = 160
_UNPARSED = "could not be parsed, so only raw text was searched"
_INCOMPLETE = "went past a limit of size or encoding depth"


def _unknown_format(name: str, coverage: Coverage) -> InputError:
    return InputError(
        f"no line of {name} is in a known format. It starts: "
        f"{shorten(coverage.unparsed.examples[0][1], _MAX_EXAMPLE)}. Describe it with --format "
        "and the server's log_format or LogFormat line, such as "
        "--format '$remote_addr [$time_local] \"$request\" $status'"
    )


def _is_unknown(coverage: Coverage) -> bool:
    return bool(coverage.unparsed.count) and not coverage.parsed


@dataclass
class Run:
    view: View
    period: str = ""
    files: list[tuple[str, Coverage]] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Ctrl-C still shows what was found."""
        started, ending = perf_counter(), " Stopped early."
        try:
            yield
            ending = ""
        finally:
            self.view.summary = self._totals(perf_counter() - started) + ending
            self.view.show_list()
        for file, oddities, fault in self._oddities():
            warn(f"{file}: {counted(oddities.count, 'line')} {fault}")
            for line, text in oddities.examples:
                err.print(f"  line {line}: {shorten(text, _MAX_EXAMPLE)}", soft_wrap=True)
        for name, coverage in self.files:
            if coverage.time_error:
                warn_of_time(name, coverage.time_error, ", and pass --since and --until")
        for name in self.skipped:
            warn(f"{name} was skipped, since it is not an access log of a known format")
        for failure in self.failures:
            complain(failure)

    def scan(
        self, logs: Sequence[LogFile], results: Callable[[LogFile], Iterable[Scanned]]
    ) -> None:
        """One file's failure does not stop the others."""
        sizes, done = [log.size for log in logs if log.size is not None], 0
        bar = progress_bar()
        bar.disable |= not self.view.wants_bar
        with bar:
            task = bar.add_task("", total=sum(sizes) if len(sizes) == len(logs) else None)
            for log in logs:
                bar.update(task, description=printable(log.name))
                try:
                    for _ in self._take(log, results(log)):
                        bar.update(task, completed=done + log.position)
                except InputError as failure:
                    if log.is_optional and isinstance(failure, NotALogError):
                        self.skipped.append(log.name)
                    else:
                        self.failures.append(failure)
                done += log.size or log.position
        if logs and len(self.skipped) == len(logs):
            self.failures.append(InputError("none of the files is an access log of a known format"))

    def follow(self, results: Iterable[tuple[str, Coverage, Scanned]]) -> None:
        with suppress(KeyboardInterrupt):  # the usual way to end
            for name, coverage, scanned in results:
                if not coverage.lines:
                    self.files.append((name, coverage))
                was_unknown = _is_unknown(coverage)
                self.view.add(scanned.follow(coverage).alerts)
                if _is_unknown(coverage) and not was_unknown:
                    warn(str(_unknown_format(name, coverage)))

    def left_unread(self) -> bool:
        """An unparsed line among known ones was read: all its text was searched."""
        in_part = (coverage.incomplete.count or _is_unknown(coverage) for _, coverage in self.files)
        return bool(self.skipped or self.failures or any(in_part))

    def gaps(self) -> list[tuple[str, str]]:
        rows = [(name, "skipped: not an access log of a known format") for name in self.skipped]
        for file, oddities, fault in self._oddities():
            rows.append((file, f"{counted(oddities.count, 'line')} {fault}"))
            rows += [(f"{file}:{line}", text) for line, text in oddities.examples]
        return rows + [("error", str(failure)) for failure in self.failures]

    def _take(self, log: LogFile, results: Iterable[Scanned]) -> Iterator[None]:
        self.files.append((log.name, coverage := Coverage()))
        for scanned in results:
            if log.is_optional and not coverage.parsed and _is_unknown(scanned.coverage):
                self.files.pop()
                self.skipped.append(log.name)
                return
            self.view.add(scanned.follow(coverage).alerts)
            for (*keys, status), count in scanned.counted.items():
                self.view.tally.add(headings(*keys), status, count)
            yield
        if _is_unknown(coverage):
            raise _unknown_format(log.name, coverage)

    def _oddities(self) -> Iterator[tuple[str, Oddities, str]]:
        for file, coverage in self.files:
            for oddities, fault in (
                (coverage.unparsed, _UNPARSED),
                (coverage.incomplete, _INCOMPLETE),
            ):
                if oddities.count:
                    yield file, oddities, fault

    def _totals(self, seconds: float) -> str:
        total = Coverage()
        for _, coverage in self.files:
            total.extend(coverage)
        lines = counted(total.parsed + total.other + total.unparsed.count, "line")
        caveats = (
            (total.other, "line", "held no request"),
            (total.unparsed.count, "line", "not parsed"),
            (total.incomplete.count, "line", "not fully inspected"),
            (len(self.skipped), "file", "skipped"),
            (len(self.failures), "file", "failed"),
        )
        parts = [f"{counted(self.view.tally.alerts, 'alert')} in {lines} ({seconds:.1f} s)"]
        parts += [f"{counted(count, noun)} {fault}" for count, noun, fault in caveats if count]
        if self.period:
            parts.append(f"only those {self.period} can alert")
        return "; ".join(parts) + "."
