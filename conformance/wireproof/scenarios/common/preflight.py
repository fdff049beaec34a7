"""Before any case: see that the URL, the key and the protocol work, and choose the models."""

import re
import time
from dataclasses import dataclass, field

from wireproof.config import ALL
from wireproof.contract import Contract
from wireproof.errors import IncompleteError
from wireproof.generate.schema import RequestSchema
from wireproof.live import transport
from wireproof.live.budget import Cost
from wireproof.live.gateway import MODES, Facts, Gateway, together
from wireproof.live.session import SendOptions, Session
from wireproof.protocols.base import WireProtocol
from wireproof.reply import Reply
from wireproof.scenarios.learning import probes, refusals
from wireproof.scenarios.learning.dialects import DIALECTS
from wireproof.scenarios.learning.learner import CAP_GROWTH, ModelLearner
from wireproof.scenarios.learning.models import RESOURCE_PREFIX, ModelList, says_not_chat
from wireproof.wire.exchange import Context, Request

MOST_TRIED = 8  # listed models, in search of one that chats
POLL_INTERVAL = 0.5  # seconds, while the gateway starts
ROUTE_PROBE = SendOptions(retry=False, timeout=5)  # for the refusal that shows whether a path exists
NO_SUCH_PATH = "/wireproof-no-such-path"
PLAIN, STREAMED = MODES
NO_SUCH_ROUTE = (404, 405, 501)
MODEL_REFUSED = (400, 403, 404)  # after these, another listed model may do better
BODY_REFUSED = (400, 422)
_TAKEN_FROM_LIST = "(The name came from the gateway's model list. If that list is wrong, give --model.)"


class NotServedError(IncompleteError):
    """The gateway has no endpoint for a protocol."""


@dataclass
class Prepared:
    """The models of one protocol."""

    gateways: list[Gateway] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)  # the reason, by model


async def wait_until_up(session: Session) -> None:
    """Poll the model list, which is free, until something other than a 5xx answers."""
    deadline = time.monotonic() + session.settings.wait
    protocol = session.contracts.own.protocol
    request = Request("GET", session.target.url("/models"), session.target.request_headers(protocol))
    while (left := deadline - time.monotonic()) > 0:
        await session.budget.reserve(Cost())
        limits = transport.Limits(min(left, session.settings.timeout))
        exchange = await transport.perform(session.client, request, protocol, limits)
        session.budget.settle(Cost(), Cost())
        if exchange.response and (exchange.response.status or 0) < 500:
            return
        await session.budget.sleep(min(POLL_INTERVAL, left))


async def prepare(session: Session, contract: Contract) -> Prepared:
    """Find the models that answer on one protocol, and learn each. Raises if the URL or the key is wrong."""
    preflight = _Preflight(session, contract)
    if session.settings.models or session.target.deployment:
        return await preflight.prepare_named()
    return await preflight.pick_one()


async def other_protocols_served(gateway: Gateway, others: list[WireProtocol]) -> list[str]:
    """Which of these protocols have an endpoint. An empty request shows that, and costs no tokens."""

    async def is_routed(path: str) -> bool:
        reply = await gateway.send(
            {},
            "protocol served",
            path=path,
            headers=gateway.session.target.key_in_every_header(),
            kind="optional",
            deniable=True,
            dispensable=True,
            options=ROUTE_PROBE,
        )
        return reply.status in BODY_REFUSED

    routed = await together(is_routed(protocol.path) for protocol in others)
    if any(routed) and await is_routed(NO_SUCH_PATH):  # it reads the body before the path
        return []
    return [protocol.name for protocol, is_served in zip(others, routed, strict=True) if is_served]


class _Preflight:
    def __init__(self, session: Session, contract: Contract) -> None:
        self._session = session
        self._contract = contract
        self._schema = RequestSchema(contract)
        self._problems: dict[str, str] = {}  # by model
        self._controls: list[Reply] = []  # each model's first

    async def prepare_named(self) -> Prepared:
        """The models that the user named, with every listed one for `all`. Control requests go one at a time."""
        session = self._session
        named = [model for model in dict.fromkeys(session.settings.models) if model != ALL]
        named = named or list(filter(None, [session.target.deployment]))
        wants_all = ALL in session.settings.models and not session.target.deployment
        models = await self._model_list([]) if wants_all else None
        listed = [model for model in self._chat_models(models) if model not in named] if models else []
        opened = [await self._open(model) for model in named]
        opened += [await self._open_listed(model) for model in listed]
        ready = [(gateway, control) for gateway, control in opened if _answers(control)]
        if not ready:
            return await self._none_answered()
        models = models or await self._model_list(named)
        await together(self._learn(gateway, control, models) for gateway, control in ready)
        unavailable = {model: why for model, why in self._problems.items() if model in named or not says_not_chat(why)}
        return Prepared([gateway for gateway, _ in ready], unavailable)

    async def pick_one(self) -> Prepared:
        """The first listed model that answers and streams. If none streams, the first that answers."""
        models = await self._model_list([])
        candidates = self._chat_models(models)[:MOST_TRIED]
        answering: list[Gateway] = []
        for model in candidates:
            gateway, control = await self._open_listed(model)
            if _answers(control):
                await self._learn(gateway, control, models)
                if len(candidates) == 1 or await probes.takes_streams(gateway):
                    return Prepared([gateway])
                answering.append(gateway)
            elif control.status not in MODEL_REFUSED:
                break
        if answering:
            return Prepared(answering[:1])
        prepared = await self._none_answered()
        return Prepared([], {model: f"{why} {_TAKEN_FROM_LIST}" for model, why in prepared.unavailable.items()})

    async def _learn(self, gateway: Gateway, control: Reply, models: ModelList) -> None:
        await probes.learn_features(gateway, control, models, self._session.settings.facts_for(gateway.model))

    def _gateway(self, model: str) -> Gateway:
        contract = self._contract.for_model(model)
        optional = DIALECTS[contract.protocol.name].defaults
        defaults = {name: value for name, value in optional.items() if name in self._schema.fields}
        facts = Facts(defaults=defaults | self._schema.required, least_cap=self._schema.least_cap)
        facts.learner = ModelLearner(contract, facts, self._session.settings.facts_for(model))
        return Gateway(self._session, contract, model, facts)

    async def _open_listed(self, model: str) -> tuple[Gateway, Reply]:
        gateway, control = await self._open(model)
        if model.startswith(RESOURCE_PREFIX) and control.status in MODEL_REFUSED:
            del self._problems[model]
            return await self._open(model.removeprefix(RESOURCE_PREFIX))
        return gateway, control

    async def _open(self, model: str) -> tuple[Gateway, Reply]:
        """Send a model its first request. Raises if the reply shows a problem that is not the model's."""
        gateway, target = self._gateway(model), self._session.target
        control = await self._first_control(gateway)
        if control.status == 401 and target.fall_back_to_bearer(gateway.protocol):
            control = await self._first_control(gateway)
        if refused := refusals.named_parameter(control, DIALECTS[gateway.protocol.name].defaults):
            del gateway.facts.defaults[refused]
            control = await self._first_control(gateway)
        if control.status == 400 and not DIALECTS[gateway.protocol.name].may_raise_cap:
            control = await self._retry_with_larger_cap(gateway, control)
        if problem := _diagnosis(self._session, control):
            raise NotServedError(problem) if control.is_web_page else IncompleteError(problem)
        self._controls.append(control)
        if not _answers(control):
            self._problems[model] = f"{target.name} did not answer a plain request for {model}: {control.gist}"
        elif self._session.budget.limits_tokens:
            await probes.check_cap(gateway, PLAIN)
        return gateway, control

    async def _retry_with_larger_cap(self, gateway: Gateway, refused: Reply) -> Reply:
        """A gateway that refuses small caps can still be tested. A case of the protocol's reports the refusal."""
        gateway.facts.least_cap = CAP_GROWTH * (refused.options.cap or 1)
        control = await self._first_control(gateway)
        return control if control.ok else refused

    async def _none_answered(self) -> Prepared:
        """Why each model failed. Raises if the reason is that the protocol has no endpoint."""
        first = self._controls[0]
        if all(map(_lacks_route, self._controls)) or await self._refuses_any_path_alike(first):
            raise NotServedError(f"{self._session.target.name}{self._contract.protocol.path} gave {first.gist}")
        return Prepared([], self._problems)

    async def _refuses_any_path_alike(self, control: Reply) -> bool:
        """Some gateways answer a path that they lack with a 400 or 403. It matters only where `all` may skip one."""
        if ALL not in self._session.settings.protocols or control.status not in MODEL_REFUSED:
            return False
        gateway = self._gateway(control.model)
        why = {"kind": "optional", "deniable": True, "dispensable": True}
        other = await gateway.send(control.sent, "control", path=NO_SUCH_PATH, options=ROUTE_PROBE, **why)
        return other.gist.replace(NO_SUCH_PATH, gateway.protocol.path) == control.gist

    async def _first_control(self, gateway: Gateway) -> Reply:
        if self._session.budget.limits_tokens:  # only a stream can be dropped if its cap does not hold
            await probes.check_cap(gateway, STREAMED)
        return await gateway.send(gateway.write(), "control", options=SendOptions(slot=False), stage="first control")

    async def _model_list(self, named: list[str]) -> ModelList:
        """The run can do without it. If it fails, the case `models.list` looks into why."""
        reply = await self._get_model_list(named)
        if reply.status == 401 and not named and self._session.target.fall_back_to_bearer(self._contract.protocol):
            reply = await self._get_model_list(named)
        return ModelList(reply)

    async def _get_model_list(self, named: list[str]) -> Reply:
        gateway = Gateway(self._session, self._contract, "")
        why = {"kind": "optional", "dispensable": True, "context": Context(models=tuple(named))}
        return await gateway.send(None, "first catalog", path="/models", stage="model list", **why)

    def _chat_models(self, models: ModelList) -> list[str]:
        if found := models.chat_models():
            return found
        raise IncompleteError(_diagnosis(self._session, models.reply) or f"{_why_no_model(models.reply)}; give --model")


def _why_no_model(listing: Reply) -> str:
    if not listing.ok:
        return f"the model list gave {listing.gist}"
    if listing.malformed:
        return f"the model list could not be read as JSON ({listing.malformed})"
    return "the model list lists no chat model"


def _answers(control: Reply) -> bool:
    return control.ok and control.whole


def _lacks_route(control: Reply) -> bool:
    """Whether a first request met no endpoint. A 404 that speaks of a model or a deployment came from one."""
    is_about_model = re.search("model|deployment", control.gist, re.IGNORECASE)
    return control.status in NO_SUCH_ROUTE and not is_about_model


def _diagnosis(session: Session, reply: Reply) -> str:
    """What is wrong with the URL or the key, if that is what this first reply shows."""
    target, status = session.target, reply.status
    if not status:
        return f"cannot reach {target.name}: {reply.failure}"
    if status == 401 and target.key:
        return f"{target.name} refused the key: {reply.gist}"
    if status == 401:
        return f"{target.name} needs a key, and {_key_variable(session)} is not set: {reply.gist}"
    if 300 <= status < 400:
        return f"{target.name} redirects to {reply.headers.get('location')}; give the final URL"
    if reply.is_web_page and status < 500:
        return f"{target.name} answers {status} with a web page; check the URL, and any login in front of it"
    return ""


def _key_variable(session: Session) -> str:
    """Its name, unless the user seems to have given the key itself in place of a name."""
    name = session.settings.key_env
    return name if re.fullmatch(r"[A-Z_][A-Z\d_]*", name) else "the variable that --key-env names"
