import numpy as np
import polars as pl
import pytest
from scipy.special import logit
from scipy.stats import binomtest

from bartizan import Detector
from bartizan.learn.web.calibration import FALSE_ALARMS, PREVALENCE, Calibration
from bartizan.learn.web.evaluate import Estimate, Rate, mark_counted, summarise
from bartizan.web.payload.weights import ATTACKS


def rows(source, label, logits, apart=False, named="xss"):
    columns = {"source": source, "label": label, "apart": apart, "named": named}
    return pl.DataFrame({"logit": logits, **columns})


def calibrated(fitted, logits, attack="xss"):
    return fitted.slope * (logits - fitted.handicaps[attack]) + fitted.intercept


def test_known_odds_and_rates_are_recovered():
    """Between unit normals at -2 and 2, the log of the likelihood ratio is 4x."""
    random = np.random.default_rng(0)
    benign, attacks = (2 * random.normal(mean, 1, 200_000) for mean in (-2, 2))
    mislabelled = rows("noisy", "benign", attacks[:500], apart=True)
    checked = mark_counted(
        pl.concat([rows("a", "benign", benign), rows("b", "xss", attacks), mislabelled])
    )
    fitted = Calibration.fit(checked, dict.fromkeys(FALSE_ALARMS, -9))
    assert (fitted.slope, calibrated(fitted, 0)) == pytest.approx((2, logit(PREVALENCE)), rel=0.05)
    for sensitivity, rate in FALSE_ALARMS.items():
        flagged = calibrated(fitted, benign) >= logit(getattr(fitted.thresholds, sensitivity))
        assert flagged.mean() == pytest.approx(rate, rel=0.2)


def test_attacks_in_recorded_traffic_do_not_lift_the_threshold_past_others():
    random = np.random.default_rng(0)
    benign, attacks = (random.normal(mean, 1.5, 20_000) for mean in (-8, 8))
    recorded = rows("a", "benign", np.append(benign, attacks[:100]))
    checked = mark_counted(pl.concat([recorded, rows("b", "xss", attacks)]))
    fitted = Calibration.fit(checked, dict.fromkeys(FALSE_ALARMS, -9))
    found = calibrated(fitted, attacks) >= logit(fitted.thresholds.default)
    assert found.mean() > 0.99


def test_a_noisy_class_raises_only_its_own_threshold():
    random = np.random.default_rng(0)
    quiet, noisy, attacks = (random.normal(mean, 1, 50_000) for mean in (-6, -1, 6))
    parts = (
        rows("a", "benign", quiet),
        rows("a", "benign", noisy, named="probe"),
        rows("b", "xss", attacks),
    )
    fitted = Calibration.fit(mark_counted(pl.concat(parts)), dict.fromkeys(FALSE_ALARMS, -9))
    threshold = logit(fitted.thresholds.default)
    assert calibrated(fitted, 1.5, "probe") < threshold < calibrated(fitted, 1.5, "xss")


def test_the_line_folds_into_the_weights(detector):
    calibration = Calibration(0.5, -1, detector.model.card.thresholds, dict.fromkeys(ATTACKS, 3))
    changed = Detector(calibration.apply(detector.model))
    before, after = (logit(one.check_value("1 or 2 (3)").score) for one in (detector, changed))
    assert after == pytest.approx(0.5 * (before - 3) - 1, abs=1e-3)


@pytest.mark.parametrize("flagged", [0, 3, 40])
def test_intervals_are_wilsons(flagged):
    rate = Rate.of(pl.Series(np.arange(40) < flagged))
    expected = binomtest(flagged, 40).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(expected, abs=1e-4)
    assert Estimate.mean([rate] * 4).high - rate.share == pytest.approx(
        (rate.high - rate.share) / 2
    )


def test_a_mean_counts_sources_alike_and_leaves_out_small_ones():
    parts = [
        rows("large", "xss", [1.0] * 900),
        rows("fair", "xss", [1.0, 0] * 25),
        rows("tiny", "xss", [0.0] * 49),
    ]
    checked = mark_counted(pl.concat(parts)).with_columns(
        flagged=pl.col("logit") > 0, named=pl.lit("xss"), complete=True
    )
    assert summarise(checked).means["xss"].share == 0.75
