"""Data augmentation: new samples made from old ones, so that neither the surrounding text nor the
spacing decides a verdict."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from bartizan.learn.web.rows import BENIGN, GENERATED
from bartizan.learn.web.samples import Sample, draw_chances

_CROP = 160  # bytes
_MAX_PAYLOAD = 300
_SEPARATORS = (b" ", b" ", b" ", b"", b"\n", b", ", b": ")
_SPACES = {
    "sqli": (b"/**/", b"\n", b"/*x*/", b"\xa0", b"\r\n", b" /*!*/ "),
    "xss": (b"/", b"\n", b"\r\n"),
    "cmdi": (b"${IFS}", b"$IFS$9", b" "),
}
_MENTIONED_WORDS = 1000
_WORD = re.compile(rb"[a-z]{3,}")
_WORD_IN_PROSE = re.compile(rb"(?:^|(?<=\w ))[A-Za-z]+(?= \w|$)")
_OPERATOR = re.compile(rb" ?([=,(;|]+|[)'\"]) ?")


def crop_long_benign(samples: Sequence[Sample], random: Random) -> Iterator[Sample]:
    """Cut long benign fields at random, so that length says nothing about the label."""
    for sample in samples:
        field = sample.fields[0]
        if sample.label != BENIGN or len(field) <= _CROP:
            yield sample
            continue
        at = 0
        while at < len(field):
            length = random.randint(_CROP // 3, _CROP)
            yield sample._replace(fields=(field[at : at + length],))
            at += length


def _respace(text: bytes, label: str, random: Random) -> bytes:
    if label in _SPACES and random.random() < 0.4:
        return text.replace(b" ", random.choice(_SPACES[label]))
    if label == "traversal":
        return text.replace(b"/", random.choice((b"\\", b"//", b"/./")))
    return _OPERATOR.sub(random.choice((rb"\1", rb" \1 ", rb"\1 ")), text)


def _splice(text: bytes, before: bytes, after: bytes, random: Random) -> bytes:
    left = before[-random.randint(1, 60) :] + random.choice(_SEPARATORS)
    right = random.choice(_SEPARATORS[:3]) + after[: random.randint(1, 60)]
    return random.choice((left + text, text + right, *[left + text + right] * 2))


def _insert_attack_word(text: bytes, words: Sequence[bytes], random: Random) -> bytes:
    """Replace one word of running text with a word that attacks use, so that the network learns
    that no word alone is an attack."""
    places = list(_WORD_IN_PROSE.finditer(text))
    if not places:
        return text
    start, end = random.choice(places).span()
    return text[:start] + random.choice(words) + text[end:]


def _attack_words(samples: Sequence[Sample]) -> list[bytes]:
    attacks = (
        field.lower() for sample in samples if sample.label != BENIGN for field in sample.fields
    )
    counts = Counter(word for field in attacks for word in _WORD.findall(field))
    return [word for word, _ in counts.most_common(_MENTIONED_WORDS)]


def variants(samples: Sequence[Sample], count: int, random: Random) -> Iterator[Sample]:
    """Yield altered copies of samples: with other spacing, or set inside benign text.

    Benign samples get the same changes, or the network would take the changes for attacks.
    """
    drawn = random.choices(samples, draw_chances(samples).tolist(), k=count)
    context = [sample.fields[0] for sample in drawn if sample.label == BENIGN]
    words = _attack_words(drawn)
    for sample in drawn if context else ():
        text, *others = sample.fields
        if others or len(text) > _MAX_PAYLOAD:  # with others, the payload may be in any of them
            continue
        if sample.label == BENIGN and random.random() < 0.6:
            if words and (mention := _insert_attack_word(text, words, random)) != text:
                yield Sample((mention,), BENIGN, "mentions")
            continue
        if random.random() < 0.4:
            text = _respace(text, sample.label, random)
        if random.random() < 0.7:
            text = _splice(text, random.choice(context), random.choice(context), random)
        # Recorded context may hold an attack, so a benign label is no longer sure.
        is_sure = sample.source == GENERATED and sample.label != BENIGN
        yield Sample((text,), sample.label, GENERATED if is_sure else "variants")
