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
from wireproof.suite.plugin import runner_of

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def connection(request: pytest.FixtureRequest) -> AsyncIterator[Live | str]:
    """The session, or why there is none. `--setup-only` sends nothing."""
    if request.config.option.setuponly:
        yield ""
        return
    runner = runner_of(request.config)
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
    runner, session = runner_of(request.config), _session(connection, request)
    allure.dynamic.title(case.id)
    allure.dynamic.description(case.play.__doc__)
    specs = [item.callspec for item in request.session.items if hasattr(item, "callspec")]
    await runner.play(session, case, [own for spec in specs if isinstance(own := spec.params.get("case"), Scenario)])
    lacking = session.lacking(case)
    if all(lacking):
        pytest.skip(f"needs {FEATURES.get(lacking[0], lacking[0])}")
    _conclude(case.id, request)
    if reason := session.unfinished.get(case.id):
        pytest.fail(line(f"incomplete: {reason}"), pytrace=False)
    if not runner.exchanges[case.id]:
        pytest.skip("the gateway gave no occasion for it")


def _conclude(case: str, request: pytest.FixtureRequest) -> None:
    runner = runner_of(request.config)
    items.attach(runner.exchanges[case], request.config)
    items.conclude(items.report_on(runner.output, runner.exchanges[case]), runner.settings, request.config)
