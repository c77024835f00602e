"""ASGI middleware, for FastAPI, Starlette, Django and the like."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from typing import Any

from bartizan.web.guard.asgi import App, Middleware
from bartizan.web.guard.firewall import Firewall
from bartizan.web.policy.policy import Policy


class Guard(Middleware):
    """Refuse attacks before `app` sees them. It receives all other requests unchanged.

    Args:
        config: A TOML file with the policy.
        settings: Any keys of the policy. They take the place of those in the file.

    Attributes:
        on_decision: Called with each `Decision`, for example to count them.

    Example:
        app.add_middleware(Guard.configured("policy.toml"))
    """

    def __init__(
        self, app: App, config: str | PathLike[str] | None = None, **settings: Any
    ) -> None:
        super().__init__(app, Firewall(Policy.read(config, **settings)))

    @staticmethod
    def configured(
        config: str | PathLike[str] | None = None, **settings: Any
    ) -> Callable[[App], Middleware]:
        """Load the policy and model now, and return a factory for `add_middleware`.

        FastAPI and Starlette create middleware only once they are serving, which is too late for a
        faulty policy to stop the start.
        """
        return partial(Middleware, firewall=Firewall(Policy.read(config, **settings)))
