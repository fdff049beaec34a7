"""One item for each case, against the gateway that the options name."""

from collections.abc import AsyncIterator

import allure
import pytest
import pytest_asyncio

from wireproof.contract.features import FEATURES
from wireproof.engine.live import Live
from wireproof.errors import IncompleteError, InputError
from wireproof.report.text import line
from wireproof.scenarios.registry import Scenario
from wireproof.suite import items
from wireproof.suite.plugin import live_runner

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def connection(request: pytest.FixtureRequest) -> AsyncIterator[Live | str]:
    """The session, or why there is none. `--setup-only` sends nothing."""
    if request.config.option.setuponly:
        yield ""
        return
    runner = live_runner(request.config)
    try:
        async with runner.connect() as session:
            yield session
    except (IncompleteError, InputError) as error:
        runner.output.run.stopped.append(str(error))
        yield line(str(error))


def _session(connection: Live | str, request: pytest.FixtureRequest) -> Live:
    if isinstance(connection, str):
        request.session.shouldfail = "the gateway cannot be tested"
        pytest.fail(connection, pytrace=False)
    return connection


async def test_preflight(connection: Live | str, request: pytest.FixtureRequest) -> None:
    """The first, plainest requests."""
    _session(connection, request)
    _conclude("preflight", request)


async def test_case(case: Scenario, connection: Live | str, request: pytest.FixtureRequest) -> None:
    runner, session = live_runner(request.config), _session(connection, request)
    allure.dynamic.title(case.id)
    allure.dynamic.description(case.play.__doc__)
    await runner.play(session, case, _selected_cases(request.session))
    lacking = session.lacking(case)
    if not lacking:
        pytest.skip("it is for a protocol that the gateway does not serve")
    if all(lacking):
        pytest.skip(f"needs {FEATURES[lacking[0]]}")
    _conclude(case.id, request)
    if reason := session.unfinished.get(case.id):
        pytest.fail(line(f"incomplete: {reason}"), pytrace=False)
    if not runner.exchanges[case.id]:
        pytest.skip("the gateway gave no occasion for it")


def _selected_cases(session: pytest.Session) -> list[Scenario]:
    parameters = [item.callspec.params.get("case") for item in session.items if hasattr(item, "callspec")]
    return [case for case in parameters if isinstance(case, Scenario)]


def _conclude(case: str, request: pytest.FixtureRequest) -> None:
    runner = live_runner(request.config)
    items.attach(runner.exchanges[case], request.config)
    items.conclude(items.report_on(runner.output, runner.exchanges[case]), request.config)
