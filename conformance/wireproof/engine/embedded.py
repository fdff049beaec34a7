"""Runs against the embedded gateway: the demo, and the rehearsal behind a dry run."""

import asyncio
import socket
import sys
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import httpx
from msgspec.structs import replace

from wireproof.config import ALL, Settings
from wireproof.contract import Contracts
from wireproof.engine import live
from wireproof.engine.output import Output, contracts_for
from wireproof.engine.verdict import contracts_under_test
from wireproof.live.target import Target
from wireproof.reference import admission, faults
from wireproof.reference.gateway import Reference
from wireproof.reference.relay import MODELS, Relay
from wireproof.rules import Outcomes
from wireproof.scenarios import plan
from wireproof.serving import listen, serve, url_of
from wireproof.wire.exchange import Exchange


@asynccontextmanager
async def reference(
    contracts: Contracts,
    fault_names: Iterable[str] = (),
    *,
    upstream: str = "",
    listener: socket.socket | None = None,
    **options: Any,
) -> AsyncIterator[str]:
    """Serve the reference gateway, as a relay if it is given an upstream, and give its URL."""
    gateway = Reference(contracts, faults.named(fault_names), **options)
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(
            httpx.AsyncClient(timeout=None, trust_env=False, verify=upstream.startswith("https"))
        )
        yield await stack.enter_async_context(
            serve(Relay(gateway, upstream, client) if upstream else gateway, listener)
        )


async def demo(output: Output, fault_names: Iterable[str] = (), *, relay: bool = False, **options: Any) -> None:
    """The whole suite against the reference gateway, over real HTTP."""
    with listen() if relay else nullcontext() as listener:
        upstream = f"{url_of(listener)}/v1" if listener else ""
        async with reference(output.contracts, fault_names, upstream=upstream, **options) as url:
            output.settings = replace(output.settings, base_url=url)
            if relay and ALL in output.settings.protocols and not output.settings.models:
                output.settings = replace(output.settings, models=MODELS)  # one for each upstream protocol
            await live.run(output, admission.KEY, upstream_listener=listener)


@dataclass
class Rehearsal:
    """What a run would send for one model, by protocol and case."""

    requests: Counter[tuple[str, str]] = field(default_factory=Counter)
    tokens: Counter[tuple[str, str]] = field(default_factory=Counter)  # of output, in the worst case

    def count(self, exchange: Exchange) -> Outcomes:
        if intent := exchange.intent:
            self.requests[intent.protocol, intent.case] += 1
        return Outcomes()


def rehearse(settings: Settings) -> Rehearsal:
    """The plan for a model with every feature that is not turned off.

    Some cases build on earlier answers, so the plan is found by playing them against the embedded gateway.
    """
    contracts = contracts_for(settings)
    cases = plan(contracts_under_test(contracts, settings), settings)
    if settings.base_url:
        Target(settings)  # so that a dry run refuses what the real one would
    rehearsal = Rehearsal()

    async def play() -> None:
        async with reference(contracts, other_models=(), keys=()) as url:
            local = _for_rehearsal(settings, url)
            async with live.connect(local, contracts, Target(local, admission.KEY), rehearsal.count) as connected:
                await connected.play_suite(cases)
                rehearsal.tokens = connected.session.reserved

    asyncio.run(play())
    return rehearsal


def _for_rehearsal(settings: Settings, url: str) -> Settings:
    """No limit may end it. A token budget changes what is sent, so it becomes an endless one."""
    return replace(
        settings,
        base_url=url,
        models=(),
        headers={},
        ca_bundle="",
        probes=(),
        upstream_port=None,
        max_requests=None,
        max_seconds=None,
        max_output_tokens=sys.maxsize if settings.max_output_tokens else None,
    )
