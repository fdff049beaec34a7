"""The pytest plugin. It loads in every pytest run, so it imports nothing of ours until it is used."""

import dataclasses
import warnings
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

import pytest
import pytest_asyncio

if TYPE_CHECKING:
    from wireproof.live.gateway import Gateway
    from wireproof.suite.replaying import ReplayRunner
    from wireproof.suite.runner import LiveRunner

LIVE_RUNNER, REPLAY_RUNNER = "wireproof-live", "wireproof-replay"
EXCUSE = "wireproof_excuse"
SINGLE = {
    "base-url": "the gateway, with or without /v1",
    "profile": "a built-in profile, or a profile's folder",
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
REPEATED = {
    "model": "a model to test",
    "protocol": "a protocol to test, or `all`",
    "client": "a client that must work",
}
FOR_JUDGING = ("profile", "spec", "out", "config", "target", "client")  # the rest are for sending requests


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("wireproof")
    for name, text in SINGLE.items():
        group.addoption(f"--wireproof-{name}", help=text)
    for name, text in REPEATED.items():
        group.addoption(f"--wireproof-{name}", action="append", default=[], help=f"{text}; may be repeated")
    group.addoption("--wireproof-replay", action="append", default=[], help="recordings to judge instead")
    group.addoption("--wireproof-watch", action="store_true", help="judge every call that your own tests make")


def option(config: pytest.Config, name: str) -> Any:
    return config.getoption(f"--wireproof-{name}")


def _runs_the_suite(config: pytest.Config) -> bool:
    return any(argument.startswith("wireproof.suite") for argument in config.args)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{EXCUSE}(reason): --wireproof-watch does not judge this test's calls")
    if _runs_the_suite(config):
        if option(config, "watch"):
            raise pytest.UsageError("wireproof: --wireproof-watch is for your own tests, not for wireproof.suite")
        # The suite sets its own loop scopes, so pytest-asyncio's advice to choose a default is noise.
        warnings.filterwarnings("ignore", 'The configuration option "asyncio_default_fixture_loop_scope"')
        if option(config, "replay"):
            replay_runner(config)
        else:
            live_runner(config, is_suite=True)
    elif option(config, "watch"):
        from wireproof.suite.watch import Watcher

        config.pluginmanager.register(Watcher(config))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config: pytest.Config) -> None:
    """Write our options as `--name=value`. xdist refuses to send a remote worker a word that is a path here."""
    with_value = {f"--wireproof-{name}" for name in (*SINGLE, *REPEATED, "replay")}
    arguments: list[str] = []
    for argument in map(str, config.invocation_params.args):
        if arguments and arguments[-1] in with_value:
            arguments[-1] += f"={argument}"
        else:
            arguments.append(argument)
    config.invocation_params = dataclasses.replace(config.invocation_params, args=tuple(arguments))


def pytest_collection_finish(session: pytest.Session) -> None:
    """Warn of options that do nothing in this run, lest it be taken for a conformance check."""
    config = session.config
    given = [name for name in (*SINGLE, *REPEATED, "replay") if option(config, name)]
    if not given:
        return
    if unused := [f"--wireproof-{name}" for name in given if name not in _options_in_use(session)]:
        advice = "Options take effect with `--pyargs wireproof.suite`, the `gateway` fixture or --wireproof-watch."
        warning = pytest.PytestConfigWarning(f"wireproof: no effect in this run: {', '.join(unused)}. {advice}")
        config.issue_config_time_warning(warning, stacklevel=2)


def _options_in_use(session: pytest.Session) -> tuple[str, ...]:
    config = session.config
    is_suite = any(map(config.pluginmanager.has_plugin, (LIVE_RUNNER, REPLAY_RUNNER)))
    if is_suite and option(config, "replay"):
        return (*FOR_JUDGING, "replay")
    if is_suite or any("gateway" in getattr(item, "fixturenames", ()) for item in session.items):
        return (*SINGLE, *REPEATED)
    return FOR_JUDGING if option(config, "watch") else ()


def live_runner(config: pytest.Config, *, is_suite: bool = False) -> "LiveRunner":
    from wireproof.suite.runner import LiveRunner

    runner: LiveRunner | None = config.pluginmanager.get_plugin(LIVE_RUNNER)
    if not runner:
        runner = LiveRunner(config, is_suite=is_suite)
        config.pluginmanager.register(runner, LIVE_RUNNER)
    return runner


def replay_runner(config: pytest.Config) -> "ReplayRunner":
    from wireproof.suite.replaying import ReplayRunner

    runner: ReplayRunner | None = config.pluginmanager.get_plugin(REPLAY_RUNNER)
    if not runner:
        runner = ReplayRunner(config)
        config.pluginmanager.register(runner, REPLAY_RUNNER)
    return runner


@pytest_asyncio.fixture
async def gateway(request: pytest.FixtureRequest) -> AsyncIterator["Gateway"]:
    """The gateway under test. Whatever the test sends through it is judged, and a broken must rule fails it."""
    async with live_runner(request.config).own_test(request.node) as connected:
        yield connected
