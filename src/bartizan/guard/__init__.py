"""One decision under the ASGI, WSGI and proxy front ends."""

from bartizan.guard.exclusions import Exclusion
from bartizan.guard.policy import Policy

__all__ = ["Exclusion", "Policy"]
