"""A live run: open a session, learn the models, and play the cases."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from wireproof.config import Settings
from wireproof.contract import Contracts
from wireproof.engine.output import Output
from wireproof.engine.verdict import NEEDS, contracts_under_test
from wireproof.errors import IncompleteError
from wireproof.live.accounts import Books, own_books
from wireproof.live.gateway import Gateway, together
from wireproof.live.session import Session
from wireproof.live.target import Target
from wireproof.recordings import evidence
from wireproof.report import folder
from wireproof.report.result import Report
from wireproof.rules import Outcomes
from wireproof.scenarios import plan
from wireproof.scenarios.common import preflight
from wireproof.scenarios.registry import Scenario
from wireproof.wire.exchange import Exchange


@dataclass
class Live:
    """A session whose preflight has passed. `stopped` collects why any case could not finish."""

    session: Session
    gateways: list[Gateway]
    unavailable: dict[str, str]  # the reason, by model
    stopped: list[str] = field(default_factory=list)
    unfinished: dict[str, str] = field(default_factory=dict)  # the reason, by case

    @property
    def features(self) -> dict[str, list[str]]:
        ready = {gateway.model: sorted(gateway.facts.features) for gateway in self.gateways}
        return ready | {model: [] for model in self.unavailable}

    @property
    def features_by_protocol(self) -> dict[str, dict[str, list[str]]]:
        found: dict[str, dict[str, list[str]]] = {}
        for gateway in self.gateways:
            found.setdefault(gateway.protocol.name, {})[gateway.model] = sorted(gateway.facts.features)
        return {name: ready | {model: [] for model in self.unavailable} for name, ready in found.items()}

    def lacking(self, case: Scenario) -> list[str]:
        """For each gateway that a case applies to, the feature that it lacks for it, or ""."""
        gateways = [gateway for gateway in self.gateways if case.applies_to(gateway.contract)]
        return [case.lacks(gateway.contract, gateway.facts.features) for gateway in gateways]

    async def play(self, case: Scenario) -> None:
        """One case on every model that has what it needs."""
        able = [
            gateway
            for gateway in self.gateways
            if case.applies_to(gateway.contract) and not case.lacks(gateway.contract, gateway.facts.features)
        ]
        if case.phase == "late":
            for gateway in able:
                await self._play(case, gateway)
        else:
            await together(self._play(case, gateway) for gateway in able)

    async def _play(self, case: Scenario, gateway: Gateway) -> None:
        try:
            await case.play(gateway.for_case(case.id))
        except IncompleteError as error:
            self._stop(case, str(error))
        except OSError:
            raise
        except Exception as error:  # ours, and it must not cost the user the other cases
            self._stop(
                case, f"a bug in wireproof, not in the gateway: the case {case.id} raised {type(error).__name__}"
            )

    def _stop(self, case: Scenario, reason: str) -> None:
        self.unfinished[case.id] = reason
        if reason not in self.stopped:
            self.stopped.append(reason)

    async def play_all(self, cases: list[Scenario]) -> None:
        async def in_turn() -> None:
            await together(self.play(case) for phase in ("drawn", "main") for case in cases if case.phase == phase)
            for case in [case for case in cases if case.phase == "late"]:
                await self.play(case)

        await together([*(self.play(case) for case in cases if case.phase == "background"), in_turn()])


@asynccontextmanager
async def connect(
    settings: Settings,
    contracts: Contracts,
    target: Target,
    observe: Callable[[Exchange], Outcomes],
    books: Books | None = None,
    upstream_listener: socket.socket | None = None,
) -> AsyncIterator[Live]:
    """Raises IncompleteError if the URL, the key or every model is wrong."""
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(target.client())
        session = Session(settings, contracts, target, client, observe, books or own_books())
        upstream, hint = None, ""
        if upstream_listener or settings.upstream_port:
            from wireproof.reference.upstream import Upstream
            from wireproof.serving import listen, serve

            upstream = Upstream(settings.models, target.key)
            listener = upstream_listener or listen(settings.upstream_host, settings.upstream_port or 0)
            url = await stack.enter_async_context(serve(upstream, listener))
            session.upstream_sides = upstream.sides
            hint = f"nothing reached the scripted upstream; point the gateway's provider at {url}/v1"
        try:
            await preflight.wait_until_up(session)
            tested = contracts_under_test(contracts, settings)
            prepared = await together(preflight.prepare(session, contract) for contract in tested)
        except IncompleteError as error:
            raise (IncompleteError(f"{error}; {hint}") if upstream and not upstream.completions else error) from None
        if upstream and not upstream.completions:
            raise IncompleteError(hint)
        gateways = [gateway for ready, _ in prepared for gateway in ready]
        yield Live(session, gateways, {model: why for _, problems in prepared for model, why in problems.items()})


async def run(
    output: Output,
    key: str | None = None,
    work: Callable[[Live], Awaitable[None]] | None = None,
    ready: Callable[[Live], None] | None = None,
    upstream_listener: socket.socket | None = None,
) -> None:
    """Play the planned cases, or other `work`, into an output that the caller then closes."""
    settings = output.settings
    target, cases = Target(settings, key), plan(contracts_under_test(output.contracts, settings), settings)
    output.run.target = target.name
    output.open()
    try:
        async with connect(settings, output.contracts, target, output.observe, None, upstream_listener) as live:
            output.run.features, output.run.stopped = live.features, live.stopped
            output.run.unavailable, output.run.features_by_protocol = live.unavailable, live.features_by_protocol
            lacking = [feature for case in cases for feature in live.lacking(case)]
            if all(lacking):
                raise IncompleteError(f"no selected case can run without {NEEDS.get(lacking[0], lacking[0])}")
            if ready:
                ready(live)
            await (work(live) if work else live.play_all(cases))
            for exchange in live.session.shrunk.values():
                evidence.append(output.folder / folder.FAILURES, exchange)
    except IncompleteError as error:
        output.run.stopped.append(str(error))


def to_the_end(output: Output, work: Coroutine[Any, Any, None]) -> Report:
    """Run the work, and write the report even if the user interrupts it."""
    try:
        asyncio.run(work)
    except KeyboardInterrupt:
        output.run.stopped.append("the run was interrupted")
    return output.close()
