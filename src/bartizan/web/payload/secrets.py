"""Which names are secret, and how their values are masked."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TypeVar

from bartizan.web.payload.decode import DISGUISES, FORM_ESCAPES, unescaped
from bartizan.web.payload.secret_shapes import MASK, mask_shapes

SECRET_NAMES = (
    "access_code", "apikey", "assertion", "auth", "authorization", "bearer", "card", "ccnum",
    "code", "cookie", "credential", "csrf", "cvc", "cvv", "jwt", "key", "otp", "pass", "passcode",
    "passphrase", "passwd", "password", "pin", "pw", "pwd", "samlresponse", "secret", "sessid",
    "session", "sid", "sig", "signature", "ssn", "ticket", "token", "xsrf",
)  # fmt: skip

_Result = TypeVar("_Result")

_ALWAYS_SECRET = ("authorization", "cookie")
_SHORT_NAME = 4
# What a short word runs on into when it is one word of a name, as in `cardnumber` or `pwdhash`.
_NEXT_WORDS = (
    "block|code|conf|data|digest|enc|expir|field|hash|hex|holder|id|info|key|md5|name|new|no|nr|num|"
    "old|pan|plain|repeat|salt|sha|str|text|txt|val|verif|wd"
)
_REMEMBERED, _SHORT_TEXT = 4096, 512
_DECODING_PASSES = 4
_IN_NAME = r"[\w.$\[\]-]"
# What stands between a name and its value: in a query, JSON, a header, XML or a multipart part.
_ASSIGNMENT = r"""(?:(?:\\{0,8}["'])?\s{0,8}[=:>]|"\r?\n)"""
_UNNAMED = re.compile(r"://(?=[^/?#\s]{1,512}@)|\b(?:Bearer|Basic) (?=[\w+/.=-]{6})")
# Anchored at a name's start and possessive, so that the search stays linear.
_OPENING = re.compile(f"(?<!{_IN_NAME})({_IN_NAME}++(?: {_IN_NAME}++)?){_ASSIGNMENT}")
_PAIR_NAME = r"[\w.$%+\[\]-]{1,128}="
_NEXT_PAIR = re.compile(f"(?=&{_PAIR_NAME})")
_ESCAPE = re.compile(r"[%+\\]|(?!^)&|[^\0-\x7f]|$")
_MAY_BE_ENCODED = re.compile(r"[%+\\]|&(?:#|\w+;)|[^\0-\x7f]")


def _remembering(function: Callable[[str], _Result]) -> Callable[[str], _Result]:
    """Names, parameters and user agents repeat. Long texts are not kept."""
    remembered = lru_cache(_REMEMBERED)(function)
    return lambda text: remembered(text) if len(text) <= _SHORT_TEXT else function(text)


def _decoded(text: str) -> str:
    for _ in range(_DECODING_PASSES):
        if not _MAY_BE_ENCODED.search(text):
            break
        plainer = unescaped(text.encode("utf-8", "replace"), DISGUISES | FORM_ESCAPES)
        text, earlier = plainer.decode("utf-8", "replace"), text
        if text == earlier:
            break
    return text


class Secrets:
    """Keeps secret values out of alerts. A name is secret if it holds a listed word, in any case.

    A word of up to four letters must end there, or run on into a word such as `id`. So `apiKey`
    and `keyid` are secret, and `keyword` is not.
    """

    def __init__(self, names: Iterable[str] = SECRET_NAMES) -> None:
        words = sorted({*filter(None, names), *_ALWAYS_SECRET})
        word_end = f"(?:s?(?![a-z])|{_NEXT_WORDS})"
        patterns = (
            f"(?i:{re.escape(word)})" + (word_end if len(word) <= _SHORT_NAME else "")
            for word in words
        )
        self._name = re.compile("|".join(patterns))
        # Looking for these first is many times faster at finding nothing.
        hints = {*map(str.lower, words), "@", "bearer ", "basic "}
        self._hints = [one for one in hints if not any(other in one for other in hints - {one})]
        self.is_secret = _remembering(self._is_secret)
        self._masked = _remembering(self._mask)
        self._public_length_of_pair = _remembering(self._public_length_encoded)

    def _has_hint(self, text: str) -> bool:
        return any(map(text.lower().__contains__, self._hints))

    def _is_secret(self, name: str) -> bool:
        return self._name.search(_decoded(name)) is not None

    def public_length(self, text: str) -> int:
        """How much of decoded text comes before the first secret value in it.

        Decoding has erased where that value ends, so nothing after it is safe to show.
        """
        if not self._has_hint(text):
            return len(text)
        named = (found for found in _OPENING.finditer(text) if self.is_secret(found[1]))
        openings = filter(None, (next(named, None), _UNNAMED.search(text)))
        return min((opening.end() for opening in openings), default=len(text))

    def mask(self, text: str) -> str:
        """Mask the secrets in text that is still encoded, such as a URL or a log line."""
        return self._masked(text)

    def _mask(self, text: str) -> str:
        return mask_shapes(self._mask_named(text))

    def _mask_named(self, text: str) -> str:
        if not self._has_hint(_decoded(text)):
            return text
        shown = ""
        for pair in _NEXT_PAIR.split(text):
            public = self._public_length_of_pair(pair)
            shown += pair if public == len(pair) else pair[:public] + MASK
            # Only a parameter's value is sure to end at the next parameter.
            if public < len(pair) and not pair[:public].endswith("="):
                break
        return shown

    def _public_length_encoded(self, pair: str) -> int:
        public = self.public_length(pair)
        decoded = _decoded(pair[:public])
        if decoded == pair or self.public_length(decoded) == len(decoded):
            return public
        # The name is under an encoding: hide from the first escape, or all of the value.
        escape = next(_ESCAPE.finditer(pair)).start()
        names = (name.end() for name in re.finditer(_PAIR_NAME, pair) if name.start() <= escape)
        return next(names, escape)
