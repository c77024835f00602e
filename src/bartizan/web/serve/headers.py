"""Which headers pass through a proxy."""

from collections.abc import Iterable
from typing import TypeAlias

from bartizan.web.policy.proxies import TrustedProxies

Headers: TypeAlias = list[tuple[bytes, bytes]]

_HOP_BY_HOP = frozenset(
    b"connection expect keep-alive proxy-authenticate proxy-authorization proxy-connection te "
    b"trailer transfer-encoding upgrade".split()
)
_FORWARDING = (b"x-forwarded-", b"forwarded", b"x-real-ip")


def end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    """Drop the hop-by-hop headers.

    A header that is merely named in Connection stays, since the guard may have parsed the body by
    it, and the upstream must parse it in the same way.
    """
    return [(name, value) for name, value in headers if name.lower() not in _HOP_BY_HOP]


def for_upstream(received: Headers, peer: str, proxies: TrustedProxies) -> Headers:
    """A request's headers, with its peer added to X-Forwarded-For."""
    headers = end_to_end(received)
    if not proxies.trusts(peer):
        headers = [one for one in headers if not one[0].replace(b"_", b"-").startswith(_FORWARDING)]
    hops = [*(value for name, value in headers if name == b"x-forwarded-for"), peer.encode()]
    others = (header for header in headers if header[0] != b"x-forwarded-for")
    return [*others, (b"x-forwarded-for", b", ".join(hops))]
