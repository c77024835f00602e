"""Which names are secret, and how text is masked before it is shown."""

from collections.abc import Iterable

import numpy as np

from bartizan.native.jit import entry_point
from bartizan.native.records import Bytes, Longs
from bartizan.native.texts import Texts
from bartizan.native.utf8 import copy
from bartizan.web.payload.masking.names import SecretWords, build_automaton
from bartizan.web.payload.masking.shapes import copy_masking_shapes
from bartizan.web.payload.masking.values import copy_masking_values

SECRET_NAMES = (
    "access_code", "apikey", "assertion", "auth", "authorization", "bearer", "card", "ccnum",
    "code", "cookie", "credential", "csrf", "cvc", "cvv", "jwt", "key", "otp", "pass", "passcode",
    "passphrase", "passwd", "password", "pin", "pw", "pwd", "samlresponse", "secret", "sessid",
    "session", "sid", "sig", "signature", "ssn", "ticket", "token", "xsrf",
)  # fmt: skip

_ALWAYS_SECRET = ("authorization", "cookie")
# The most that one step of masking makes of a text. At worst, `&a=1` becomes `&a=[redacted]`.
_GROWTH, _SLACK = 4, 16
_SCRATCH_PER_BYTE = 8  # decoding a name that lies in a decoded value


class Secrets:
    """Keeps secret values out of alerts. A name is secret if it holds a listed word, in any case.

    A word of up to four letters must end there, or run on into a word such as `id`. So `apiKey`
    and `keyid` are secret, and `keyword` is not.
    """

    def __init__(self, names: Iterable[str] = SECRET_NAMES) -> None:
        self.words = build_automaton({*filter(None, names), *_ALWAYS_SECRET})

    def mask(self, text: str) -> str:
        """Mask the secrets in text that is still encoded, such as a URL or a log line."""
        data = np.frombuffer(text.encode("utf-8", "replace"), np.uint8)
        start, end = np.array([[0], [len(data)]])
        return text and self._mask(Texts(data, start, end), len(data)).data.tobytes().decode()

    def mask_all(self, texts: Texts) -> Texts:
        distinct, codes = texts.distinct()
        return self._mask(distinct, int(distinct.lengths.sum()))[codes]

    def _mask(self, texts: Texts, size: int) -> Texts:
        # Only the pages that get written cost any memory.
        room = (_GROWTH**2 + _GROWTH + _SCRATCH_PER_BYTE + 1) * (size + _SLACK * len(texts))
        return texts.rewrite(_mask_rows, room, self.words)


@entry_point
def _mask_rows(
    words: SecretWords, data: Bytes, starts: Longs, ends: Longs, out: Bytes, out_ends: Longs
) -> None:
    written = 0
    for row in range(len(starts)):
        size = ends[row] - starts[row] + _SLACK
        first = written + _GROWTH**2 * size
        second = copy(data, (starts[row], ends[row]), out, first)
        free = second + _GROWTH * size
        end = copy_masking_values(words, out, (first, second), second, free)
        written = out_ends[row] = copy_masking_shapes(out, (second, end), written, free)
