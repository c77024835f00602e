import json
from urllib.parse import quote

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bartizan.alerts import ecs
from bartizan.alerts.json_rows import Raw, encode, json_rows, numbers
from bartizan.native.texts import Texts
from bartizan.web.logs.chunks import LineChunker
from bartizan.web.scan.scanner import Scanner

XSS = '"><svg onload=alert(1)>'
ROWS = st.tuples(st.text(), st.integers(0, 10**15), st.floats(0.0001, 1))


def layout(text, count, score):
    return {"count": count, "score": score} | ({"text": f"<{text}>"} if text else {})


@given(st.lists(ROWS, min_size=1))
def test_columns_give_the_json_that_rows_do(rows):
    texts, counts, scores = zip(*rows, strict=True)
    scores = np.round(scores, 6)
    columns = Texts.of(texts), Raw(numbers(np.array(counts))), Raw(numbers(scores, 6))
    expected = map(layout, texts, counts, scores.tolist())
    assert json_rows(layout, *columns).tolist() == list(map(encode, expected))


REQUESTS = st.fixed_dictionaries(
    {
        "time": st.just("2025-03-02T10:07:09.5+01:00"),
        "uri": st.builds(
            "{}?{}={}".format,
            st.sampled_from(["", "/a", "http://example.org:81", "//é"]),
            st.sampled_from(["q", "token"]),
            st.text(max_size=4).map(lambda text: quote(text + XSS)),
        ),
    },
    optional={
        "remote_addr": st.sampled_from(["192.0.2.1", "2001:DB8::1", "a.example"]),
        "status": st.sampled_from([200, 404]),
        "user_agent": st.text(max_size=4) | st.just(XSS),
    },
)


@given(st.lists(REQUESTS, min_size=1, max_size=6))
def test_a_table_of_alerts_gives_the_documents_that_single_alerts_do(detector, requests):
    *_, chunk = LineChunker(None).feed("".join(f"{json.dumps(one)}\n" for one in requests).encode())
    (table,) = Scanner(detector).scan("a\udcff.log", chunk).tables
    expected = "".join(ecs.to_line(ecs.request_document(alert)) for alert in table)
    assert len(table) == len(requests)
    assert bytes(ecs.to_lines(table)).decode() == expected
