"""Tell what people write from what attackers send, among texts that the model has flagged.

A payload must work where it lands, so it breaks out of a value and tries to prove that it ran.
People put code inside sentences, documents and code quotes. One text can fool these signs, so they
only ever count as one client's vote.
"""

import re

from bartizan.alerts.verdict import Finding

_MILD = 0.9  # under this score, the model has doubts of its own
_QUOTED_CODE = re.compile(
    r"```|~~~|<(?:code|pre)\b|\b[^\W\d]+[:,]? `[^`]+(?:`(?:[ .,:;?!)]|$)|$)", re.IGNORECASE
)
_BREAKS_OUT = re.compile(
    r"""(?isx)
    ^(?:[^'"`<=]|\b'\b)*['"][\s)]*                  # the first quote ends a string
        (?:(?:or|and|xor|union|having|order\sby|waitfor|rlike|on\w+)\b|[;|&\#>+]|--|/\*)
    | ^[\w\s]*?-?\d+[\s)]*                          # a number goes on as SQL
        (?:(?:or|and)\s[^=<>]{0,30}[=<>(]|(?:union|having|order\sby|waitfor|rlike)\b|;|/\*)
    | ^[\w./@-]*\s*(?:[;|&`)]|\$[({])               # a word goes on as a command
    | ^\W*(?:\.\.[/\\]|</|javascript:)
    """
)
_PROVES_ITSELF = re.compile(
    r"""(?ix)
    \b(?:alert|prompt|confirm|eval|sleep|pg_sleep|benchmark|extractvalue|updatexml|system)\s*[(`]
    | document\.(?:cookie|domain) | /etc/(?:passwd|shadow) | win\.ini | /dev/tcp | jndi:
    | union\W+(?:all\W+)?select\W+(?:null|\d) | information_schema | xp_cmdshell | waitfor\sdelay
    | \b(?:or|and)\W+(\w+)\W*=\W*\1\b | 169\.254\.169\.254 | <!entity
    """
)
_SENTENCE = re.compile(r"(?:(?<![^\s>])[^\W\d_]+(?:'[a-z]+)?[,.:?!]?\s+){2}[^\W\d_]+")
_SQL_WORD = re.compile(
    r"(?i)\b(?:select|union|all|from|where|and|or|not|null|order|group|by|like|case|when|then|else"
    r"|end|drop|table|insert|into|values|update|set|delete|exec|declare|having|limit)\b"
)
_DOCUMENT = re.compile(r"(?i)</?(?:p|h[1-6]|li|ul|ol|td|em|strong|figure|blockquote|section)[ >]")


def quotes_code(finding: Finding) -> bool:
    """Whether the text marks some of itself as code, as Markdown and HTML do."""
    return bool(_QUOTED_CODE.search(finding.evidence or ""))


def is_payload(finding: Finding) -> bool:
    """Whether the text reads as an attack. Of a secret, only the score is known."""
    text = finding.evidence or ""
    quoted = _QUOTED_CODE.search(text)
    own_words = text[: quoted.start()] if quoted else text
    if _BREAKS_OUT.match(own_words) or _PROVES_ITSELF.search(own_words):
        return True
    is_writing = quoted or _DOCUMENT.search(text) or _SENTENCE.search(_SQL_WORD.sub("_", text))
    return finding.score >= _MILD and not is_writing


def gist(finding: Finding) -> object:
    """A key that is equal for texts that differ only in numbers, case or spaces."""
    if finding.evidence is None:
        return finding.length, finding.score
    return re.sub(r"[\d\s]+", "", finding.evidence.lower())
