import gzip

import polars as pl
import pytest

from bartizan import InputError
from bartizan.learn.web.rows import read_rows

EXPECTED = [('a, "b";\nc', "benign", "value"), ("007", "xss", "url")]
CSV = 'text,label,form\n"a, ""b"";\nc",benign,\n007,xss,url\n'


def read(tmp_path, content, name="rows.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_rows([tmp_path / name]).select("text", "label", "form").rows()


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n").replace("\r\nc", "\nc"),
        'Labelled in March\n\n Text ;LABEL;Form\n"a, ""b"";\nc"; Benign;\n;;\n\n007;XSS;URL\n',
        'form\tlabel\ttext\n\t0\t"a, ""b"";\nc"\nurl\txss\t007',
        '{"text": "a, \\"b\\";\\nc", "label": "benign"}\n'
        '{"text": "007", "label": "xss", "form": "url"}',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == EXPECTED


def test_parquet_and_gzip(tmp_path):
    pl.DataFrame(EXPECTED, ["text", "label", "form"], orient="row").write_parquet(tmp_path / "a")
    assert read(tmp_path, (tmp_path / "a").read_bytes(), "rows.parquet") == EXPECTED
    assert read(tmp_path, gzip.compress(CSV.encode()), "rows.csv.gz") == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,class\na,xss\n", "no column 'label'"),
        ("text,label\na,xss\nb,csrf\n", "row 2 has label 'csrf'"),
        ("text,label\na,\n", "row 1 has no label"),
        ("text,label,form\na,xss,cookie\n", "row 1 has form 'cookie'"),
        ("text,label\n", "no rows"),
    ],
)
def test_faults_are_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)
