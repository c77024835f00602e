import json
import os


def test_evidence_is_highlighted(bartizan):
    done = bartizan(
        "check",
        "a b c d e f g h i j <svg onload=alert(2)>",
        env=os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"},
    )
    assert done.returncode == 0
    assert "onload" in done.stdout.partition("\x1b[1;30;43m")[2].partition("\x1b[0m")[0]


def test_a_request_from_standard_input(bartizan):
    request = b"POST / HTTP/1.1\r\n\r\nid=1'+or+'1'='1"
    done = bartizan("check", "-", "--form", "request", "--json", "--fail-on-alert", stdin=request)
    verdict = json.loads(done.stdout)
    assert (done.returncode, verdict["attack"], verdict["findings"][0]["field"]) == (
        1,
        "sqli",
        "body.id",
    )


def test_unread_input_is_not_called_clean(bartizan):
    assert bartizan("check", "hello there").stdout.startswith("No attack found")
    done = bartizan("check", "-", "--fail-on-alert", stdin=b"a" * (33 << 20))
    assert done.stdout.startswith("Not fully inspected")
    assert done.returncode == 2


def test_warm_compiles_once_into_the_chosen_cache(bartizan, tmp_path):
    environment = os.environ | {"BARTIZAN_CACHE": str(tmp_path)}
    assert "Compiling" in bartizan("warm", env=environment).stderr
    assert list(tmp_path.rglob("*.o"))
    assert bartizan("scan", "-", stdin=b"/a?b=c+d\n", env=environment).stderr == ""
