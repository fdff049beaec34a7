"""A live run: open a session, learn the models on each protocol, and play the cases."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from wireproof.config import ALL, Settings
from wireproof.contract import Contract, Contracts
from wireproof.contract.features import FEATURES
from wireproof.engine.output import Output
from wireproof.engine.play import Live
from wireproof.engine.verdict import contracts_under_test
from wireproof.errors import IncompleteError, InputError, describe_bug
from wireproof.live.gateway import together
from wireproof.live.session import Session
from wireproof.live.target import Target
from wireproof.live.usage import UsageStore, local_store
from wireproof.recordings import evidence
from wireproof.report import folder
from wireproof.report.result import Report
from wireproof.rules import Outcomes
from wireproof.scenarios import plan
from wireproof.scenarios.common import preflight
from wireproof.scenarios.learning.dialects import check_facts
from wireproof.scenarios.registry import Scenario
from wireproof.wire.exchange import Exchange

__all__ = ["Live", "connect", "run", "to_the_end"]

NO_MODEL = "(no model)"  # stands for the model on a protocol where none could be chosen


@asynccontextmanager
async def connect(
    settings: Settings,
    contracts: Contracts,
    target: Target,
    observe: Callable[[Exchange], Outcomes],
    usage: UsageStore | None = None,
    upstream_listener: socket.socket | None = None,
) -> AsyncIterator[Live]:
    """Raises IncompleteError if no model answers on any protocol. On exit, deletes what the run stored."""
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(target.client())
        session = Session(settings, contracts, target, client, observe, usage or local_store())
        if upstream_listener or settings.upstream_port:
            live = await _prepare_with_upstream(session, stack, upstream_listener)
        else:
            stack.push_async_callback(session.clean_up)
            live = await _prepare(session)
        yield live


async def _prepare_with_upstream(session: Session, stack: AsyncExitStack, listener: socket.socket | None) -> Live:
    from wireproof.reference.upstream import Upstream
    from wireproof.serving import listen, serve

    settings = session.settings
    upstream = Upstream(settings.models, session.target.key)
    listener = listener or listen(settings.upstream_host, settings.upstream_port or 0)
    url = await stack.enter_async_context(serve(upstream, listener))
    stack.push_async_callback(session.clean_up)  # while the upstream is still there
    session.upstream_sides = upstream.sides
    hint = f"nothing reached the scripted upstream; point the gateway's provider at {url}/v1"
    try:
        live = await _prepare(session)
    except IncompleteError as error:
        if upstream.completions:
            raise
        raise IncompleteError(f"{error}; {hint}") from None
    if not upstream.completions:
        raise IncompleteError(hint)
    return live


async def _prepare(session: Session) -> Live:
    """Run the preflight of every protocol at once. One that fails spoils no other."""
    await preflight.wait_until_up(session)
    live = Live(session)
    await together(_add_protocol(live, each) for each in contracts_under_test(session.contracts, session.settings))
    if live.gateways:
        return live
    reasons = [why for by_model in live.unavailable_by_protocol.values() for why in by_model.values()]
    reasons = reasons or [f"{name} is not served: {why}" for name, why in live.not_served.items()]
    raise IncompleteError("; ".join(dict.fromkeys(reasons)))


async def _add_protocol(live: Live, contract: Contract) -> None:
    name, settings = contract.protocol.name, live.session.settings
    try:
        prepared = await preflight.prepare(live.session, contract)
    except preflight.NotServedError as error:
        live.not_served[name] = str(error)
    except IncompleteError as error:
        named = [model for model in settings.models if model != ALL]
        live.unavailable_by_protocol[name] = dict.fromkeys(named or [NO_MODEL], str(error))
    else:
        live.add(contract, prepared)


async def run(
    output: Output,
    key: str | None = None,
    work: Callable[[Live], Awaitable[None]] | None = None,
    ready: Callable[[Live], None] | None = None,
    upstream_listener: socket.socket | None = None,
) -> None:
    """Play the planned cases, or other `work`, into an output that the caller then closes."""
    settings = output.settings
    target = Target(settings, key)
    for facts in settings.facts.values():
        check_facts(facts)
    cases = plan(contracts_under_test(output.contracts, settings), settings)
    await target.client().aclose()  # a bad proxy or CA bundle is refused before the folder is touched
    output.run.target = target.name
    output.open()
    try:
        async with connect(settings, output.contracts, target, output.observe, None, upstream_listener) as live:
            try:
                _require_a_case_to_run(live, cases)
                if ready:
                    ready(live)
                await (work(live) if work else live.play_suite(cases))
            finally:
                live.describe(output.run)
                output.run.stopped += live.stopped
                for exchange in live.session.shrunk.values():
                    evidence.append(output.folder / folder.FAILURES, target.redactor.scrub(exchange))
    except IncompleteError as error:
        output.run.stopped.append(str(error))
    except (InputError, OSError):
        raise
    except Exception as error:  # ours, and the evidence so far still deserves its report
        output.run.stopped.append(describe_bug("the run", error))


def _require_a_case_to_run(live: Live, cases: list[Scenario]) -> None:
    lacking = [feature for case in cases for feature in live.lacking(case)]
    if not lacking:
        raise IncompleteError("no selected case is for a protocol that the gateway serves")
    if all(lacking):
        raise IncompleteError(f"no selected case can run without {FEATURES[lacking[0]]}")


def to_the_end(output: Output, work: Coroutine[Any, Any, None]) -> Report:
    """Run the work, and write the report even if the user interrupts it."""
    try:
        asyncio.run(work)
    except KeyboardInterrupt:
        output.run.stopped.append("the run was interrupted")
    return output.close()
