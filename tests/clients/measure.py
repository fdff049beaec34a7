"""Serves the reference gateway's faults to the real clients, and writes what each does to spec/clients/.

python tests/clients/measure.py FOLDER [--protocol NAME]... [--fault GLOB]...

A fault that the data has already is served again only if --fault names it, or if a client's version has changed.
What wireproof sees of each fault is always worked out anew.
"""

import argparse
import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import drivers
import msgspec
from msgspec.structs import replace
from stage import MOST_REQUESTS, Gateway, Stage, has_failed, rehearse, signs_in
from tasks import effect_of, tasks_for
from variations import framings, variations

from wireproof.clients.catalog import clients_on
from wireproof.clients.measurements import FINE, Effect, Heading, Sign, Trial, heading_for, path_for, trials_for
from wireproof.clients.observations import traits_of_body
from wireproof.conversation import ToolCall, ToolResult
from wireproof.engine.examine import CLIENT
from wireproof.protocols import PROTOCOLS
from wireproof.reference import admission
from wireproof.reference.faults import FAULTS, Fault
from wireproof.reply import Reply
from wireproof.serving import serve

FIRST_TIMEOUT, TIMEOUT, HANG_TIMEOUT = 120, 20, 4  # seconds; the last is for a body that stays open
MODES = ("plain", "streamed")
AGENTS_SKIP = (
    "the faults that its own requests do not provoke: it always streams, and was asked for text and tool calls"
)


@dataclass
class Clean:
    """A task on the clean gateway."""

    result: dict
    served: list

    @property
    def requests(self):
        return [each.exchange.request for each in self.served]


@dataclass
class Subject:
    fault: Fault
    mode: str
    task: str = ""  # the only one that it is tried with


def _calls_in_history(served):
    """An agent's calls and their results, from the last request that it sent."""
    parts = [part for message in Reply(served[-1].exchange).prompt.messages for part in message.parts]
    calls = [(part.name, part.arguments.replace(" ", "")) for part in parts if isinstance(part, ToolCall)]
    return calls + [part.parts for part in parts if isinstance(part, ToolResult)]


class Bench:
    """The clients of one protocol, started once."""

    def __init__(self, protocol, stage, clients):
        self.protocol, self.conventions = protocol, PROTOCOLS[protocol].conventions
        self._stage, self._clients = stage, clients
        self._lead = next(iter(clients))  # whose requests stand for those of every SDK
        self._clean = {}

    async def _run(self, client, task, gateway, timeout):
        self._stage.gateway, gateway.served = gateway, []
        result = await self._clients[client].run(task, timeout)
        if client in drivers.AGENTS and gateway.served:
            result["calls"] = _calls_in_history(gateway.served)
        return result | {"looped": len(gateway.served) > MOST_REQUESTS}

    async def clean(self, client, task, profile):
        if (client, task, profile) not in self._clean:
            gateway = Gateway(profile)
            result = await self._run(client, task, gateway, FIRST_TIMEOUT)
            self._clean[client, task, profile] = Clean(result, gateway.served)
        return self._clean[client, task, profile]

    async def _traits_sent(self, client):
        tasks = [task for task in tasks_for(client, self.protocol) if task.name in ("text", "tools")]
        served = [each for task in tasks for each in (await self.clean(client, task, self.conventions)).served]
        replies = [Reply(each.exchange) for each in served]
        return sorted({trait for reply in replies for trait in traits_of_body(reply) if reply.sent.get(trait) != []})

    async def heading(self):
        return Heading(
            versions={client: driver.version for client, driver in self._clients.items()},
            skipped={client: AGENTS_SKIP for client in self._clients if client in drivers.AGENTS},
            sends={client: await self._traits_sent(client) for client in self._clients},
        )

    async def subjects(self):
        named = [fault for fault in FAULTS.values() if fault.protocol == self.protocol]
        subjects = [
            Subject(fault, mode) for fault in named + framings(self.protocol, self.conventions) for mode in MODES
        ]
        answers = {
            (task.name, task.mode): (await self.clean(self._lead, task, self.conventions)).served[0]
            for task in tasks_for(self._lead, self.protocol)
            if task.is_basic
        }
        made = variations(self.protocol, self.conventions, answers)
        return subjects + [Subject(fault, mode, task) for fault, task, mode in made]

    def _tasks(self, client, subject):
        tasks = [task for task in tasks_for(client, self.protocol) if task.mode == subject.mode]
        return [task for task in tasks if subject.task in ("", task.name, task.repeats)]

    async def _rehearse(self, client, task, fault):
        return rehearse(fault.profile, fault, (await self.clean(client, task, fault.profile)).requests)

    async def provoking(self, subject):
        """By the name of each task in which the fault changes something, what the first client would be sent."""
        found = {}
        for task in self._tasks(self._lead, subject):
            is_needed = task.is_basic or task.repeats or found.keys().isdisjoint(("text", "tools"))
            if is_needed and task.style != "helper":
                served = await self._rehearse(self._lead, task, subject.fault)
                if any(each.is_changed for each in served):
                    found[task.name] = served
        return found

    def signs(self, fault, provoking):
        """Findings under the protocol's conventions, or else under the fault's own profile, or else its rule alone."""
        served = [each for exchanges in provoking.values() for each in exchanges]
        signs = set()
        for profile in dict.fromkeys([self.conventions, fault.profile]):
            clean = rehearse(fault.profile, None, [each.exchange.request for each in served[:MOST_REQUESTS]])
            found = signs_in(served, profile)
            signs |= found - signs_in(clean, profile) if found else found
            if not fault.trips or any(sign.rule == fault.trips for sign in signs):
                break
        else:
            signs.add(Sign(fault.trips))
        return tuple(sorted(sign for sign in signs if sign.rule != CLIENT))

    async def _effect_in_task(self, client, task, fault, clean, rehearsed):
        """None if the fault did nothing."""
        gateway = Gateway(fault.profile, fault)
        timeout = HANG_TIMEOUT if any(each.exchange.ending == "lingered" for each in rehearsed) else TIMEOUT
        effect = effect_of(task, clean.result, await self._run(client, task, gateway, timeout))
        if not any(each.is_changed for each in gateway.served):
            return None
        if effect.kind == "raises" and has_failed(each for each in gateway.served if each.is_changed):
            again = effect_of(task, clean.result, await self._run(client, task, gateway, timeout))
            if not has_failed(gateway.served):  # it was right to report a failure that passed
                return again
        *earlier, last = gateway.served
        if effect.kind == "raises" and earlier and not last.is_changed and Reply(last.exchange).refused:
            return Effect("raises", "sends back a turn that a strict gateway refuses", is_conditional=True)
        return effect

    async def effect_on(self, client, subject, provoking):
        """The first grave effect, or else the first harm. None if the client's requests do not provoke the fault."""
        effects = []
        for task in self._tasks(client, subject):
            clean = await self.clean(client, task, subject.fault.profile)
            rehearsed = provoking.get(task.name, [])
            if not rehearsed and task.name == "tools":  # its own request may provoke what the first client's does not
                rehearsed = await self._rehearse(client, task, subject.fault)
            is_possible = task.name == "refusal" or "error" not in clean.result
            if not (is_possible and any(each.is_changed for each in rehearsed)):
                continue
            if effect := await self._effect_in_task(client, task, subject.fault, clean, rehearsed):
                if task.repeats in provoking and effect.is_harm:  # it has borne the same fault without this option
                    effect = replace(effect, is_conditional=True)
                if effect.is_grave:
                    return effect
                effects.append(effect)
        return max(effects, key=lambda effect: effect.is_harm, default=None)

    async def trial(self, subject, known):
        provoking = await self.provoking(subject)
        signs = self.signs(subject.fault, provoking)
        if known:
            return replace(known, signs=signs)
        effects = {client: await self.effect_on(client, subject, provoking) for client in self._clients}
        fine = tuple(client for client, effect in effects.items() if effect == FINE)
        harmed = {client: effect for client, effect in effects.items() if effect and effect.is_harm}
        return Trial(subject.fault.name, subject.mode, signs, fine, harmed)


def _write(protocol, heading, trials):
    lines = [msgspec.json.encode(each) for each in (heading, *trials)]
    path_for(protocol).write_bytes(b"\n".join(lines) + b"\n")


def _known_trials(protocol, heading, again):
    if not path_for(protocol).exists() or heading_for(protocol).versions != heading.versions:
        return {}
    trials = trials_for(protocol)
    return {
        (each.fault, each.mode): each for each in trials if not any(fnmatchcase(each.fault, glob) for glob in again)
    }


async def measure(protocol, installed, again):
    stage = Stage()
    async with AsyncExitStack() as stack:
        target = drivers.Target(await stack.enter_async_context(serve(stage)), admission.KEY, admission.CHAT_MODEL)
        ids = [client.id for client in clients_on(protocol) if client.basis == "measured"]
        clients = {name: await stack.enter_async_context(drivers.start(name, installed, target)) for name in ids}
        bench, trials = Bench(protocol, stage, clients), {}
        heading = await bench.heading()
        known = _known_trials(protocol, heading, again)
        subjects = await bench.subjects()
        try:
            for number, subject in enumerate(subjects, 1):
                key = subject.fault.name, subject.mode
                trial = trials[key] = await bench.trial(subject, known.get(key))
                if key not in known:
                    print(f"{protocol} {number}/{len(subjects)} {trial.fault}: {len(trial.harmed)} harmed", flush=True)
        finally:  # so that an interrupted run can be continued
            keys = [(subject.fault.name, subject.mode) for subject in subjects]
            done = known | trials
            _write(protocol, heading, [done[key] for key in keys if key in done])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where install.sh put the clients")
    parser.add_argument("--protocol", action="append", choices=list(PROTOCOLS))
    parser.add_argument("--fault", action="append", default=[], metavar="GLOB")
    options = parser.parse_args()
    for protocol in options.protocol or PROTOCOLS:
        asyncio.run(measure(protocol, options.folder.resolve(), options.fault))


if __name__ == "__main__":
    main()
