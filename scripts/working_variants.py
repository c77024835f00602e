"""Write training rows: rewritten attacks that still work, and that a model is unsure of.

Usage: python -m scripts.working_variants MODEL_FOLDER OUT.parquet
"""

import re
import sys
from collections.abc import Callable
from random import Random

import polars as pl

from bartizan import Detector
from bartizan.learn.web.generate import generate_rows
from testbed.engines.browser import Effect, offline_browser
from testbed.engines.database import injects

_SEED, _ROWS, _VARIANTS_OF_EACH, _MAX_REWRITES = 1000, 60_000, 6, 3
_SURE = 0.9
_MAX_TRIALS = {"xss": 600, "sqli": 12_000}  # a browser takes a hundred times as long for each

# A pattern, and what may stand for it. A rewrite may break a row: the engine decides.
Rewrite = tuple[str, tuple[str | Callable[[re.Match[str]], str], ...]]
_OTHER_CASE = (lambda word: word[0].upper(), lambda word: word[0].title().swapcase())
_CALL = r"(?<![\w.'\"])(alert|confirm|prompt)\(([^()]*)\)"
_REWRITES: dict[str, list[Rewrite]] = {
    "xss": [
        (r"(?<=<)/?\w+|\bon\w+(?= ?=)|javascript(?=:)", _OTHER_CASE),
        (r" (?=\w+=)", ("\t", "\n", "\f", "/", " / ", " x ", ' title=">" ', ' class="a b"')),
        (r"(\bon\w+)=", (r"\1 =", r"\1= ", "\\1\n=\n", "\\1\t=")),
        (r"(\bon\w+=)([^\s'\">]+)", (r'\1"\2"', r"\1'\2'", r'\1" \2 "', r'\1"0,\2"')),
        (r"( \w+=[^\s>]+)( on\w+=[^\s>]+)", (r"\2\1",)),
        (r"(?<=java)s|(?<=javascript):|\(", (lambda letter: f"&#{ord(letter[0])};",)),
        (r"(?<=java)(?=script:)|(?<=javascript)(?=:)", ("\t", "&Tab;", "&NewLine;", "\r")),
        (r"(?<=\w)\(", ("/**/(", "/*a b*/(", "\n(", "?.(", "\t(")),
        (_CALL, (r"(0,\1)(\2)", r"\1.apply(0,[\2])", r"\1.bind()(\2)", r"[\2].flatMap(\1)")),
        (
            _CALL,
            (r"Reflect.apply(\1,0,[\2])", r"(f=\1,f(\2))", r"(_=>\1(\2))()", r"self[`\1`](\2)"),
        ),
        (_CALL, (r"Array.from([\2],\1)", r"'a'.replace(/a/,\1)", r"({a:\1}).a(\2)", r"new \1(\2)")),
        (r"\b[acp](?=lert|onfirm|rompt)", (lambda letter: f"\\u{ord(letter[0]):04x}",)),
        (r"document\.(\w+)", (r"document[`\1`]", r"document?.\1", r"(document).\1")),
        (r"//$", ("<!--", ";//a", "\n//")),
    ],
    "sqli": [
        (r"[a-z]{2,}", _OTHER_CASE),
        (" ", ("/**/", "\t", "\n", "\f", "/*a b*/", "/*'*/", "--\n", "--a\n")),
        (r" (?=['\"(])|(?<=['\")]) ", ("",)),
        (r"(?<=[\w'\"])=(?=[\w'\"])", ("==", " is ", " like ", " glob ", ">=", " is not ")),
        (r"\b(\d+)=(\d+)", (r"\1 in(\2)", r"\1 between \2 and \2", r"not \1<>\2", r"(\1)=(\2)")),
        (r"\b(\d+)=(\d+)", (r"abs(\1)=\2", r"\1-\2=0", r"\1 notnull", r"nullif(\1,\2)isnull")),
        (r"\b\d+\b", (r"\g<0>.0", r"\g<0>e0", r"+\g<0>", lambda number: hex(int(number[0])))),
        (r"\bor ", ("or not not ", "or+", "or-", "or~", "or 0 or ")),
        (r"\band ", ("and not not ", "and+", "and 1 and ")),
        (r"union select ([^-#/;]+)", (r"union values(\1)", r"union select all \1")),
        (r"from (\w+)", (r"from[\1]", r'from"\1"', r"from`\1`", r"from(\1)")),
        (r"(--.*|#)$", ("/*", ";--", "--a", " -- -")),
    ],
}
# The browser's time goes to rows that can leave their place and do what it watches for.
_PROMISING = {
    "xss": r"(?s)(<\w.* on\w+=|<script|^\w*['\"]|javascript:).*(alert|confirm|prompt|document)",
    "sqli": ".",
}
# `2+3=5`, `5 or 6` and `'a' or 'b'` change a vulnerable query too, but people type them.
_PLAINLY_SQL = re.compile(
    r"(?<![a-z])(select|union|drop|delete|update|insert)\b.*\S"
    r"|(?<![a-z])(or|and)(?![a-z]).*(=|--|/\*|null)",
    re.IGNORECASE | re.DOTALL,
)


def _rewrite(text: str, label: str, random: Random) -> str:
    fitting = [rewrite for rewrite in _REWRITES[label] if re.search(rewrite[0], text)]
    count = min(len(fitting), random.randint(1, _MAX_REWRITES))
    for pattern, replacements in random.sample(fitting, count):
        text = re.sub(pattern, random.choice(replacements), text, count=random.choice((0, 1)))
    return text


def _doubtful_variants(rows: pl.DataFrame, label: str, detector: Detector) -> list[str]:
    is_promising = pl.col("text").str.contains(_PROMISING[label])
    random, texts = Random(_SEED), rows.filter(is_promising, label=label)["text"].to_list()
    variants = pl.Series([_rewrite(text, label, random) for text in texts * _VARIANTS_OF_EACH])
    variants = variants.filter(~variants.is_in(texts)).unique(maintain_order=True)
    verdicts = detector.check_values(variants)
    doubtful = variants.filter(verdicts["attack"].is_null() | (verdicts["score"] < _SURE))
    print(f"{label}: {len(variants):,} variants, {len(doubtful):,} missed or doubtful")
    return doubtful.head(_MAX_TRIALS[label]).to_list()


def main(model: str, out: str) -> None:
    detector, rows = Detector.load(model), generate_rows(_ROWS, _SEED)
    markup, sql = (_doubtful_variants(rows, label, detector) for label in ("xss", "sqli"))
    with offline_browser() as effects_of:
        # A call to one of the page's own functions is what ordinary links and buttons hold.
        effects = zip(markup, effects_of(markup), strict=True)
        working = [(text, "xss") for text, effect in effects if effect == Effect.ATTACKS]
    working += [(text, "sqli") for text in sql if _PLAINLY_SQL.search(text) and injects(text)]
    table = pl.DataFrame(working, {"text": pl.String, "label": pl.String}, orient="row")
    table.with_columns(form=pl.lit("value"), apart=True).write_parquet(out)
    print(f"Wrote {table.height:,} that work to {out}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
