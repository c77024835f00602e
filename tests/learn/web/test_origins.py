import polars as pl

from bartizan.learn.web.crossval import add_fold_columns
from bartizan.learn.web.generate import generate_rows
from bartizan.learn.web.origins import find_origins, is_sealed, split_fold
from bartizan.learn.web.rows import as_rows


def source(name, label, *texts, **columns):
    return as_rows(pl.DataFrame({"text": texts, "label": label, **columns}), name)


def test_traffic_is_held_out_by_site_and_lists_whole():
    hosts = ("www.shop.example", "CDN.shop.example:443", "a.shop.co.uk", "10.0.0.1")
    requests = [f"GET / HTTP/1.1\r\nHost: {host}\r\n\r\n" for host in hosts]
    rows = [source("log", label, *requests, form="request") for label in ("benign", "xss")]
    origins = find_origins(pl.concat([*rows, source("list", "xss", "a", origin="family")]))
    assert origins.to_list() == [
        "shop.example",
        "shop.example",
        "shop.co.uk",
        *["log"] * 5,
        "family",
    ]


def test_a_payload_in_another_disguise_does_not_cross_folds():
    sources = [
        source("list", "xss", "<svg onload=alert(1)>", "<a onclick=f()>"),
        source(
            "scanner",
            "xss",
            "/?a=b+c&q=%3CSVG++onload=alert(42)%3E",
            "/?a=b+c&q=<i onblur=f()>",
            form="url",
        ),
        source("prose", "benign", "b c", "page 1 (a)"),
        source("more", "benign", "Page 22 (A)", "other (text)"),
    ]
    rows = add_fold_columns(pl.concat(sources), 2)
    kept = pl.concat(split_fold(rows, fold)[0] for fold in range(2))["text"]
    assert set(kept) == {"<a onclick=f()>", "/?a=b+c&q=<i onblur=f()>", "b c", "other (text)"}


def test_a_fifth_is_sealed_with_its_copies():
    rows = generate_rows(3000, seed=0)
    assert 0.17 < is_sealed(rows).mean() < 0.23
    assert is_sealed(rows.with_columns(pl.col("text").str.replace_all("[0-9]", "77"))).equals(
        is_sealed(rows)
    )
