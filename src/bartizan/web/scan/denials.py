"""Rehearse the policy's deny rules on a log."""

from collections.abc import Iterator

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


def find_denials(inspector: Inspector, batch: Batch, rows: Array, policy: Policy) -> Report:
    """Report each line's first denial among some of a batch's inputs, and mark its input."""
    known: dict[object, Finding | None] = {}

    def search(row: int, rules: tuple[Deny, ...]) -> Finding | None:
        item = batch.inputs[row : row + 1]
        start, end, *reading = item[["start", "end", "kind", "escapes", "root"]].item()
        if (key := (batch.data[start:end].tobytes(), *reading, rules)) not in known:
            inspector.inspect(batch.data, item.copy())
            known[key] = find_denied_text(inspector, batch.data, item, rules)
        return known[key]

    rows = rows[np.argsort(batch.inputs["owner"][rows], kind="stable")]
    lines, firsts = np.unique(batch.inputs["owner"][rows], return_index=True)
    inputs, reports = (
        np.split(rows, firsts)[1:],
        [Report(np.zeros(0, layout(Found)), np.zeros(0, np.uint8))],
    )
    for facts, own in zip(facts_of(batch, lines, policy), inputs, strict=True):
        if rule := policy.denial(facts):
            reports.append(_as_report(own[0], rule.finding()))
        elif (rules := tuple(policy.denied_texts(facts))) and not policy.skips(facts):
            for row in own.tolist():
                if finding := search(row, rules):
                    reports.append(_as_report(row, finding))
                    break
    report = Report.concat(reports)
    batch.inputs["logit"][report.found["input"]] = DENIED
    return report


def _as_report(row: int, finding: Finding) -> Report:
    name, label = finding.field.encode(), (finding.evidence or "").encode()
    found, start, end = np.zeros(1, layout(Found)), len(name), len(name + label)
    found["input"], found["logit"], found["length"] = row, DENIED, finding.length
    found["bounds"], found["highlight"] = (0, start, start, end, end), finding.highlight
    return Report(found, np.frombuffer(name + label, np.uint8))
