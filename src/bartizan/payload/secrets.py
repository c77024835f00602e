"""Which names are secret, and how their values are masked."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

SECRET_NAMES = (
    "access_code", "apikey", "assertion", "auth", "authorization", "bearer", "card", "code",
    "cookie", "credential", "csrf", "cvc", "cvv", "jwt", "key", "otp", "pass", "passcode",
    "passphrase", "passwd", "password", "pin", "pw", "pwd", "samlresponse", "secret", "sessid",
    "session", "sid", "sig", "signature", "ssn", "ticket", "token", "xsrf",
)  # fmt: skip
MASK = "[redacted]"

_ALWAYS_SECRET = ("authorization", "cookie")
_SHORT_NAME = 4
_DECODING_PASSES = 4
# What stands between a name and its value: in a query, JSON, a header, XML or a multipart part.
_ASSIGNMENT = r"""[\w.\[\]-]{0,64}(?:(?:\\{0,8}["'])?\s{0,8}[=:>]|"\r?\n)"""
_USER_INFO = r"://(?=[^/?#@\s]{1,512}@)"
_NEXT_PAIR = re.compile(r"(&(?=[\w.%\[\]-]{1,128}=))")
_PAIR_NAME = re.compile(r"[\w.%\[\]-]{1,128}=")


def _decoded(text: str) -> str:
    for _ in range(_DECODING_PASSES if "%" in text else 0):
        text = unquote(text)
    return text


class Secrets:
    """A name is secret if it holds a listed word, in any case.

    A word of up to four letters must not run on into lower-case letters, so that `apiKey` is
    secret and `keyword` is not.
    """

    def __init__(self, names: Iterable[str] = SECRET_NAMES) -> None:
        words = sorted({*filter(None, names), *_ALWAYS_SECRET})
        patterns = (
            f"(?i:{re.escape(word)})" + ("s?(?![a-z])" if len(word) <= _SHORT_NAME else "")
            for word in words
        )
        self._name = re.compile("|".join(patterns))
        self._opening = re.compile(f"(?:{self._name.pattern}){_ASSIGNMENT}|{_USER_INFO}")
        # Without case folding and look-aheads, this is many times faster at finding nothing.
        self._hint = re.compile("|".join([*(re.escape(word.lower()) for word in words), "@"]))

    def is_secret(self, name: str) -> bool:
        return self._name.search(_decoded(name)) is not None

    def public_length(self, text: str) -> int:
        """How much of decoded text comes before the first secret value in it.

        Decoding has erased where that value ends, so nothing after it is safe to show.
        """
        opening = self._hint.search(text.lower()) and self._opening.search(text)
        return opening.end() if opening else len(text)

    def mask(self, text: str) -> str:
        """Mask the secrets in text that is still encoded, such as a URL or a log line."""
        if not self._hint.search(_decoded(text).lower()):
            return text
        return "".join(map(self._mask_pair, _NEXT_PAIR.split(text)))

    def _mask_pair(self, pair: str) -> str:
        public = self.public_length(pair)
        shown = _decoded(pair[:public])
        if self.public_length(shown) < len(shown):  # under an encoding: hide the whole value
            name = _PAIR_NAME.search(pair, 0, public)
            encoded = pair.index("%")
            public = name.end() if name and name.start() <= encoded else encoded
        return pair if public == len(pair) else pair[:public] + MASK
