"""Data augmentation: new samples made from old ones, so that neither the surrounding text nor the
spacing decides a verdict."""

import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from bartizan.learn.web.rows import BENIGN, GENERATED
from bartizan.learn.web.samples import Sample, draw_chances, is_placed
from bartizan.web.payload.context import IN_PATH
from bartizan.web.payload.inputs import FieldText

_CROP = 160  # bytes
_MAX_PAYLOAD = 300
_SEPARATORS = (b" ", b" ", b" ", b"", b"\n", b", ", b": ")
_SPACES = {
    "sqli": (b"/**/", b"\n", b"/*x*/", b"\xa0", b"\r\n", b" /*!*/ "),
    "xss": (b"/", b"\n", b"\r\n"),
    "cmdi": (b"${IFS}", b"$IFS$9", b" "),
}
_MENTIONED_WORDS = 1000
_MARKS, _BYTES_PER_MUTATION = string.punctuation.encode() + b"   \n", 12
_IN_PATH = 0.06  # the share of altered samples that are put at the end of a path
_WORD = re.compile(rb"[a-z]{3,}")
_WORD_IN_PROSE = re.compile(rb"(?:^|(?<=\w ))[A-Za-z]+(?= \w|$)")
_OPERATOR = re.compile(rb" ?([=,(;|]+|[)'\"]) ?")


def crop_long_benign(samples: Sequence[Sample], random: Random) -> Iterator[Sample]:
    """Cut long benign fields at random, so that length says nothing about the label.

    Generated ones stay whole: a piece of a query or template, such as `' or a > 'b`, is an attack.
    """
    for sample in samples:
        field = sample.fields[0].text
        if sample.label != BENIGN or sample.source == GENERATED or len(field) <= _CROP:
            yield sample
            continue
        at = 0
        while at < len(field):
            length = random.randint(_CROP // 3, _CROP)
            yield sample.with_text(field[at : at + length], sample.source)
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
        field.text.lower()
        for sample in samples
        if sample.label != BENIGN
        for field in sample.fields
    )
    counts = Counter(word for field in attacks for word in _WORD.findall(field))
    return [word for word, _ in counts.most_common(_MENTIONED_WORDS)]


def _may_stand_in_prose(sample: Sample) -> bool:
    """A sentence may name a file, a host or a header, and then it attacks nothing."""
    field = sample.fields[0]
    names_file = sample.label == "traversal" and b".." not in field.text
    return not (
        names_file or sample.label == "crlf" or field.is_plain or is_placed(field, sample.source)
    )


def variants(samples: Sequence[Sample], count: int, random: Random) -> Iterator[Sample]:
    """Yield altered copies of samples: with other spacing, set inside benign text, or in a path.

    Benign samples get the same changes, or the network would take the changes for attacks.
    """
    drawn = random.choices(samples, draw_chances(samples).tolist(), k=count)
    benign = [sample for sample in drawn if sample.label == BENIGN]
    context = [one.fields[0].text for one in benign if _may_stand_in_prose(one)]
    paths = [one.fields[0].text for one in benign if one.fields[0].context == IN_PATH] or [b""]
    words = _attack_words(drawn)
    for sample in drawn if context else ():
        (text, *_), *others = sample.fields
        # With other fields, the payload may be in any of them.
        if others or len(text) > _MAX_PAYLOAD or not _may_stand_in_prose(sample):
            continue
        if sample.label == BENIGN and random.random() < 0.6:
            if words and (mention := _insert_attack_word(text, words, random)) != text:
                yield sample.with_text(mention, "mentions")
            continue
        # Recorded context may hold an attack, so a benign label is no longer sure.
        is_sure = sample.source == GENERATED and sample.label != BENIGN
        source = GENERATED if is_sure else "variants"
        if random.random() < _IN_PATH and not (sample.label == BENIGN and b"." in text):
            path = random.choice(paths).rpartition(b"/")[0] + b"/" + text
            yield Sample((FieldText(path, IN_PATH),), sample.label, source)
            continue
        if random.random() < 0.4:
            text = _respace(text, sample.label, random)
        if random.random() < 0.7:
            text = _splice(text, random.choice(context), random.choice(context), random)
        yield sample.with_text(text, source)


def mutations(samples: Sequence[Sample], count: int, random: Random) -> Iterator[Sample]:
    """Yield benign text with a few marks of punctuation put in or changed.

    Chance almost never makes an attack, so this teaches that text is not one for being odd.
    """
    benign = [one for one in samples if one.label == BENIGN and _may_stand_in_prose(one)]
    for sample in random.choices(benign, draw_chances(benign).tolist(), k=count) if benign else ():
        text = bytearray(sample.fields[0].text)
        for _ in range(1 + len(text) // _BYTES_PER_MUTATION):
            at = random.randint(0, len(text))
            text[at : at + random.randint(0, 2)] = random.choices(_MARKS, k=random.randint(1, 2))
        yield sample.with_text(bytes(text), "mutations")
