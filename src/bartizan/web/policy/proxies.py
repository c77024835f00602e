"""Find a request's client behind the proxies that the operator trusts."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network

_MAX_ADDRESS = 64


class TrustedProxies:
    """The addresses and networks whose X-Forwarded-For header is believed."""

    def __init__(self, trusted: Iterable[str]) -> None:
        self._networks = [ip_network(network, strict=False) for network in trusted]
        self.trusts = lru_cache(maxsize=1024)(self._trusts)

    def _trusts(self, peer: str) -> bool:
        try:
            address = ip_address(peer)
        except ValueError:
            return False
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            address = address.ipv4_mapped
        return any(address in network for network in self._networks)

    def client_of(self, peer: str, forwarded_for: str) -> str:
        """Return the last address in the chain that is not a trusted proxy.

        Each proxy appends its own peer, so any earlier address may be forged.
        """
        client = peer
        for hop in forwarded_for.split(",")[::-1]:
            if not hop.strip() or not self.trusts(client):
                break
            client = hop.strip()[:_MAX_ADDRESS]
        return client
