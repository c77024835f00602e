import pytest

from testbed.servers import free_ports, python, running


@pytest.fixture(scope="module")
def application(bartizan):
    (port,) = free_ports(1)
    app = "tests.web.guard.applications:bare_fastapi"
    with running(python("uvicorn", "--factory", app, "--port", port, "--log-level", "error"), port):
        yield port
