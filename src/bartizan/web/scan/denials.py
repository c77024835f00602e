"""Rehearse the policy's deny rules on a log."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap

import numpy as np

from bartizan.alerts.request import path_of
from bartizan.alerts.verdict import Finding
from bartizan.native.records import Array, layout
from bartizan.web.detector.inspector import Inspector
from bartizan.web.detector.report import Report
from bartizan.web.logs.batches import Batch
from bartizan.web.logs.parse.line import Role
from bartizan.web.payload.findings import Found
from bartizan.web.policy.deny import Deny, find_denied_text
from bartizan.web.policy.policy import Policy
from bartizan.web.policy.scope import Facts

DENIED = np.inf  # the logit of a denial, which no model gives


def facts_of(batch: Batch, lines: Array, policy: Policy) -> Iterator[Facts]:
    """What rules ask about some lines. A log names no host, and no override of the method."""
    methods, targets = (batch.texts(lines, role).tolist() for role in (Role.METHOD, Role.TARGET))
    clients = batch.clients(lines, policy.proxies).tolist()
    for method, target, client in zip(methods, targets, clients, strict=True):
        yield Facts(method, path_of(target), client=client)


def find_denials(
    inspector: Inspector, batch: Batch, lines: Array, policy: Policy
) -> Iterator[tuple[int, Finding]]:
    """Yield those of the lines that a rule refuses, each with its finding."""
    known: dict[object, Finding | None] = {}

    def search(row: int, rules: tuple[Deny, ...]) -> Finding | None:
        item = batch.inputs[row : row + 1]
        start, end, *reading = item[["start", "end", "kind", "escapes", "root"]].item()
        if (key := (batch.data[start:end].tobytes(), *reading, rules)) not in known:
            inspector.inspect(batch.data, item.copy())
            known[key] = find_denied_text(inspector, batch.data, item, rules)
        return known[key]

    owners = batch.inputs["owner"]
    spans = (np.searchsorted(owners, lines, side).tolist() for side in ("left", "right"))
    for line, facts, first, end in zip(
        lines.tolist(), facts_of(batch, lines, policy), *spans, strict=True
    ):
        if rule := policy.denial(facts):
            yield line, rule.finding()
        elif (rules := tuple(policy.denied_texts(facts))) and not policy.skips(facts):
            findings = (search(row, rules) for row in range(first, end))
            if finding := next(filter(None, findings), None):
                yield line, finding


def with_denials(batch: Batch, report: Report, denials: dict[int, Finding]) -> tuple[Batch, Report]:
    """Add an input and a finding for each denied line, so that its alert is made as others are."""
    inputs = np.zeros(len(denials), batch.inputs.dtype)
    inputs["owner"], inputs["logit"] = list(denials), DENIED
    reports = starmap(_as_report, enumerate(denials.values()))
    found = report.found.copy()
    found["input"] += len(inputs)  # denials come first, and so win a tie of scores
    batch = replace(batch, inputs=np.concatenate([inputs, batch.inputs]))
    return batch, Report.concat([*reports, Report(found, report.text)])


def _as_report(row: int, finding: Finding) -> Report:
    name, label = finding.field.encode(), (finding.evidence or "").encode()
    found, start, end = np.zeros(1, layout(Found)), len(name), len(name + label)
    found["input"], found["logit"], found["length"] = row, DENIED, finding.length
    found["bounds"], found["highlight"] = (0, start, start, end, end), finding.highlight
    return Report(found, np.frombuffer(name + label, np.uint8))
