"""The pytest plugin. It loads in every pytest run, so it imports nothing of ours until it is used."""

import warnings
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import pytest
import pytest_asyncio

if TYPE_CHECKING:
    from wireproof.live.gateway import Gateway
    from wireproof.suite.runner import Runner

RUNNER = "wireproof-runner"
SINGLE = {
    "base-url": "the gateway, with or without /v1",
    "profile": "openai, square1, subq, or a profile's folder",
    "spec": "an OpenAPI document in place of the profile's own",
    "out": "folder for evidence and reports",
    "timeout": "seconds for one whole exchange",
    "concurrency": "requests in flight",
    "max-requests": "budget, retries included",
    "seed": "draw other requests",
    "level": "quick or full",
    "upstream-port": "also serve a scripted upstream here",
    "config": "settings file",
    "target": "a named target in the settings file",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("wireproof")
    for name, text in SINGLE.items():
        group.addoption(f"--wireproof-{name}", help=text)
    group.addoption("--wireproof-model", action="append", default=[], help="a model to test; may be repeated")
    group.addoption("--wireproof-replay", action="append", default=[], help="recordings to judge instead")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if any(argument.startswith("wireproof.suite") for argument in config.args):
        # The suite sets its own loop scopes, so pytest-asyncio's advice to choose a default is noise.
        warnings.filterwarnings("ignore", 'The configuration option "asyncio_default_fixture_loop_scope"')
        runner_of(config, suite=True)


def runner_of(config: pytest.Config, *, suite: bool = False) -> "Runner":
    from wireproof.suite.runner import Runner

    runner: Runner | None = config.pluginmanager.get_plugin(RUNNER)
    if not runner:
        config.pluginmanager.register(runner := Runner(config, suite=suite), RUNNER)
    return runner


@pytest_asyncio.fixture
async def gateway(request: pytest.FixtureRequest) -> AsyncIterator["Gateway"]:
    """The gateway under test. Whatever the test sends through it is judged, and a broken must rule fails it."""
    async with runner_of(request.config).own_test(request.node) as connected:
        yield connected
