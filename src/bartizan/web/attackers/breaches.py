"""Which attacks may have worked. A log shows only the status and size of each answer."""

from collections.abc import Iterator

import numpy as np

from bartizan.native.records import Array
from bartizan.web.attackers.conduct import SENT_ON, Conduct

_INTERNAL_ERROR, _WRONG_PASSWORD = 500, (400, 401, 403, 422)
_MUCH_LARGER, _QUOTED_PAYLOAD = 2, 1000  # a factor, and the bytes that an echo may add


def find_breaches(conduct: Conduct) -> Iterator[tuple[str, Array]]:
    """Yield what happened and the tallies that show it, the gravest first."""
    sizes, status = conduct.visits["size"], conduct.status
    has_content = (status // 100 == 2) & (sizes != 0) & ~conduct.quotes.method.equals("HEAD")
    # With no size to go by, a 200 means something only if other paths were refused.
    is_telling = (sizes > 0) | (conduct.total(status // 100 == 4) > 0)
    is_real = conduct.attacking & has_content & is_telling & ~conduct.is_catch_all
    yield "a probe was served, and not by a catch-all page", is_real & conduct.is_probe
    yield "the answer changed after many guesses at a password", _last_guesses(conduct)
    is_payload = conduct.attacking & ~conduct.is_probe & ~conduct.visits["is_echo"]
    # Script runs in a browser, so the answer says nothing of it.
    is_server_side = is_payload & ~conduct.quotes.attack.equals("xss")
    is_larger = sizes > _MUCH_LARGER * conduct.path["largest"] + _QUOTED_PAYLOAD
    is_new = ~conduct.path["is_served"] & conduct.quotes.attack.equals("traversal")
    yield "a path that climbs out of the site was served", is_server_side & is_real & is_new
    is_unusual = is_server_side & is_real & conduct.path["is_served"] & is_larger
    yield "an attack got a far larger answer than this page ever gives", is_unusual
    yield "an attack made the application fail", is_server_side & (status == _INTERNAL_ERROR)


def _last_guesses(conduct: Conduct) -> Array:
    """Guesses with a rare, friendlier answer, which came after the client's usual one."""
    guessing, status = conduct.guessing, conduct.status
    is_usual = guessing & (2 * conduct.count > conduct.total(guessing, conduct.count))
    usual, since = (conduct.total(is_usual, one) for one in (status, conduct.tallies["first"]))
    is_sent_on = np.isin(status, SENT_ON)
    is_friendlier = np.where(
        usual == 200,
        is_sent_on,
        np.isin(usual, _WRONG_PASSWORD) & (is_sent_on | (status // 100 == 2)),
    )
    return np.asarray(guessing & is_friendlier & (conduct.tallies["first"] > since))
