import pickle
from dataclasses import asdict, replace

import msgspec
import pytest

from bartizan import Verdict

XSS = "<svg onload=alert(1)>"


@pytest.mark.parametrize("padding", [0, 5000])
def test_a_verdict_is_plain_data_whenever_its_findings_are_made(detector, padding):
    def check():
        verdict = detector.check_value(XSS + " " * padding + "; token=Hunter9")
        detector.check_value("1 or 1=1--")
        return verdict

    first = check()
    plain = Verdict(first.attack, first.score, first.complete, first.findings)
    assert "onload" in plain.findings[0].evidence
    assert check() == plain == replace(check()) == pickle.loads(pickle.dumps(check()))
    assert (hash(check()), repr(check()), asdict(check())) == (
        hash(plain),
        repr(plain),
        asdict(plain),
    )
    assert msgspec.json.encode(check()) == msgspec.json.encode(plain)
    assert not hasattr(check(), "__dict__")  # which a logger would dump, input and all
    assert b"Hunter9" not in pickle.dumps(check())


def test_a_verdict_cannot_be_changed():
    with pytest.raises(AttributeError):
        Verdict(None, 0.0, True).attack = "xss"
