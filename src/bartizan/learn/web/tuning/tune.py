"""Adapt a model to one site's log, and check that it has lost nothing by it."""

import posixpath
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast
from urllib.parse import unquote

import msgspec
import polars as pl

from bartizan.errors import BartizanError, InputError
from bartizan.learn.loop import OnProgress
from bartizan.learn.web.evaluate import check_rows
from bartizan.learn.web.generate import generate_rows
from bartizan.learn.web.rows import BENIGN
from bartizan.learn.web.tuning.fine_tune import accept
from bartizan.learn.web.tuning.survey import MIN_CLIENTS, FlaggedField, Survey
from bartizan.web.detector import Detector
from bartizan.web.detector.model import Model
from bartizan.web.payload.fields import Kind
from bartizan.web.payload.inputs import pack
from bartizan.web.payload.weights import Attack
from bartizan.web.policy.exclusions import Exclusion

_CHECKED_ROWS = 20_000
_MAX_LOST = 0.005  # of the generated attacks
_KEPT_OUT_ONE_IN = 3


@dataclass(frozen=True)
class Change:
    before: int
    after: int


@dataclass(frozen=True)
class Tuned:
    model: Model
    taught: list[FlaggedField]
    changes: dict[str, Change]  # how many fields are flagged, of each kind
    exclusions: list[Exclusion]


def _still_flagged(detector: Detector, sightings: Sequence[FlaggedField]) -> list[FlaggedField]:
    data, inputs = pack([text for one in sightings for text in one.texts], Kind.TEXT.value)
    with detector.inspector() as inspector:
        inspector.inspect(data, inputs)
    flags = iter(inputs["logit"] >= detector.logit_threshold)
    return [one for one in sightings if sum(next(flags) for _ in one.texts)]


def _texts(sightings: Sequence[FlaggedField]) -> list[bytes]:
    return sorted({text for sighting in sightings for text in sighting.texts})


def _common_path(sightings: Sequence[FlaggedField]) -> str:
    paths = {unquote(one.path) for one in sightings}
    return min(paths) if len(paths) == 1 else posixpath.join(posixpath.commonpath(paths), "*")


def _suggest(habitual: Sequence[FlaggedField]) -> Iterator[Exclusion]:
    """Fields in which regular clients write many different texts that stay flagged. A shared
    payload is one text, and a secret field cannot be reviewed."""
    by_place = defaultdict(list)
    for sighting in habitual:
        if sighting.evidence and sighting.field.startswith("query.") and sighting.path[:1] == "/":
            by_place[sighting.place].append(sighting)
    for (field, attack), own in sorted(by_place.items()):
        if min(len({one.client for one in own}), len({one.texts for one in own})) >= MIN_CLIENTS:
            classes = (cast(Attack, attack),)
            yield Exclusion(path=_common_path(own), field=field, classes=classes)
            # Browsers repeat a page's query when they fetch its styles, or follow its links.
            repeated = f"header.Referer.{field}"
            if any(one.field == repeated for one in habitual):
                yield Exclusion(field=repeated, classes=classes)


def tune(detector: Detector, survey: Survey, seed: int, report: OnProgress) -> Tuned:
    """Raises `BartizanError` rather than return a model that passes more attacks."""
    if detector.model.card.settings.reading != "fields":
        raise InputError("only a model of the default preset can be tuned")
    taught = survey.false_alarms()
    vouched = set(_texts(taught))  # such a text is harmless, whoever else sent it
    attacks = [sighting for sighting in survey.attacks() if not vouched.issuperset(sighting.texts)]

    def teach(stage: str, harmless: Sequence[FlaggedField]) -> Detector:
        if not harmless:
            return detector
        report(stage, 0, 1)
        model = accept(detector, _texts(harmless), sorted(set(_texts(attacks)) - vouched), seed)
        report(stage, 1, 1)
        return Detector(model, sensitivity=detector.sensitivity)

    kept_out = [one for one in taught if zlib.crc32(one.client.encode()) % _KEPT_OUT_ONE_IN == 0]
    trial = teach("A trial without some clients", list(set(taught).difference(kept_out)))
    tuned = teach("Tuning", taught)
    fresh = generate_rows(_CHECKED_ROWS, seed + 1).filter(pl.col("label") != BENIGN)
    caught = fresh.filter(check_rows(detector, fresh)["flagged"])
    found = Change(caught.height, int(check_rows(tuned, caught)["flagged"].sum()))
    kept = Change(len(attacks), len(_still_flagged(tuned, attacks)))
    if found.after < (1 - _MAX_LOST) * found.before or kept.after < kept.before:
        raise BartizanError(
            "no model was written: to accept this site's alerts, it would have to pass "
            f"{kept.before - kept.after} of the log's {kept.before:,} attacks, and "
            f"{found.before - found.after} of {found.before:,} generated ones"
        )
    changes = {
        "From regular clients, taught as harmless": Change(
            len(taught), len(_still_flagged(tuned, taught))
        ),
        "  in a trial, from clients left out of it": Change(
            len(kept_out), len(_still_flagged(trial, kept_out))
        ),
        "Taken for attacks": kept,
        "Generated attacks": found,
    }
    card = detector.model.card
    training = card.training | {
        "tuned": {"requests": survey.requests, "taught": len(taught), "seed": seed}
    }
    model = Model(msgspec.structs.replace(card, training=training), tuned.model.tensors)
    return Tuned(model, taught, changes, list(_suggest(_still_flagged(tuned, survey.habitual()))))
