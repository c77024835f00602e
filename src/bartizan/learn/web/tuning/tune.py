"""Adapt a model to one site's log, and check that it has lost nothing by it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import polars as pl

from bartizan.alerts.verdict import Finding
from bartizan.errors import BartizanError, InputError
from bartizan.learn.loop import OnProgress
from bartizan.learn.web.evaluate import check_rows
from bartizan.learn.web.generate import generate_rows
from bartizan.learn.web.rows import BENIGN
from bartizan.learn.web.tuning.fine_tune import fine_tune
from bartizan.learn.web.tuning.survey import FlaggedField, LogSurvey
from bartizan.web.detector import Detector
from bartizan.web.detector.model import Model
from bartizan.web.payload.inputs import FieldText, pack_fields
from bartizan.web.scan.scanner import Scanner
from bartizan.web.suggest.traffic import Traffic

_CHECKED_ROWS = 20_000
_MAX_LOST = 0.005  # of the generated attacks
_LEFT_OUT_ONE_IN = 3


@dataclass(frozen=True)
class FlaggedCounts:
    """How many fields of some kind are flagged, before and after tuning."""

    before: int
    after: int


@dataclass(frozen=True)
class TuningResult:
    """A tuned model, with what it was taught and what that changed."""

    model: Model
    taught: list[FlaggedField]
    changes: dict[str, FlaggedCounts]  # how many fields are flagged, of each kind
    remaining: Traffic  # with the alerts that the tuned model still raises

    def to_review(self) -> list[Finding]:
        """What was taught as harmless, with the likeliest attacks first."""
        return sorted((one.finding for one in self.taught), key=lambda finding: -finding.score)


def _still_flagged(detector: Detector, flagged: Sequence[FlaggedField]) -> list[FlaggedField]:
    data, inputs = pack_fields([text for one in flagged for text in one.texts])
    with detector.inspector() as inspector:
        inspector.inspect(data, inputs)
    flags = iter(inputs["logit"] >= detector.logit_threshold)
    return [one for one in flagged if sum(next(flags) for _ in one.texts)]


def _compare(tuned: Detector, flagged: Sequence[FlaggedField]) -> FlaggedCounts:
    return FlaggedCounts(len(flagged), len(_still_flagged(tuned, flagged)))


def _texts(flagged: Sequence[FlaggedField]) -> list[FieldText]:
    return sorted({text for one in flagged for text in one.texts})


def _is_left_out(one: FlaggedField) -> bool:
    return zlib.crc32(one.client.encode()) % _LEFT_OUT_ONE_IN == 0


def _remaining_traffic(tuned: Detector, survey: LogSurvey) -> Traffic:
    kept = {(one.client, one.finding.field) for one in _still_flagged(tuned, survey.flagged)}
    alerts = [
        replace(alert, findings=findings)
        for alert in survey.traffic.alerts
        if (findings := tuple(one for one in alert.findings if (alert.client, one.field) in kept))
    ]
    return replace(survey.traffic, scanner=Scanner(tuned), alerts=alerts)


def tune(detector: Detector, survey: LogSurvey, seed: int, progress: OnProgress) -> TuningResult:
    """Fine-tune the detector's model on the survey's false alarms.

    Raises `BartizanError` if the tuned model would pass more attacks.
    """
    if detector.model.card.settings.reading != "fields":
        raise InputError("only a model of the default preset can be tuned")
    taught = survey.false_alarms()
    harmless_texts = set(_texts(taught))  # such a text is harmless, whoever else sent it
    attacks = [one for one in survey.attacks() if not harmless_texts.issuperset(one.texts)]
    attack_texts = sorted(set(_texts(attacks)) - harmless_texts)

    def teach(stage: str, harmless: Sequence[FlaggedField]) -> Detector:
        if not harmless:
            return detector
        progress(stage, 0, 1)
        model = fine_tune(detector, _texts(harmless), attack_texts, seed)
        progress(stage, 1, 1)
        return Detector(model, sensitivity=detector.sensitivity)

    left_out = [one for one in taught if _is_left_out(one)]
    trial = teach("A trial without some clients", [one for one in taught if not _is_left_out(one)])
    tuned = teach("Tuning", taught)
    fresh = generate_rows(_CHECKED_ROWS, seed + 1).filter(pl.col("label") != BENIGN)
    caught = check_rows(detector, fresh).filter("flagged")
    found = FlaggedCounts(caught.height, int(check_rows(tuned, caught)["flagged"].sum()))
    kept = _compare(tuned, attacks)
    if found.after < (1 - _MAX_LOST) * found.before or kept.after < kept.before:
        raise BartizanError(
            "no model was written: to accept this site's alerts, it would have to pass "
            f"{kept.before - kept.after} of the {kept.before:,} that must stay flagged, and "
            f"{found.before - found.after} of {found.before:,} generated ones"
        )
    changes = {
        "From regular clients, taught as harmless": _compare(tuned, taught),
        "  in a trial, from clients left out of it": _compare(trial, left_out),
        "Not taught, and still flagged": kept,
        "Generated attacks": found,
    }
    card = detector.model.card
    record = {"requests": survey.requests, "taught": len(taught), "seed": seed}
    training = card.training | {"tuned": record}
    model = Model(msgspec.structs.replace(card, training=training), tuned.model.tensors)
    return TuningResult(model, taught, changes, _remaining_traffic(tuned, survey))
