"""Before any case: see that the URL, key and model work, and learn what the model can do."""

import re
import time

from wireproof.contract import Contract
from wireproof.errors import IncompleteError
from wireproof.generate.shape import Shape
from wireproof.live import transport
from wireproof.live.gateway import Facts, Gateway, together
from wireproof.live.pacing import advised_wait
from wireproof.live.session import ONCE, Session
from wireproof.reply import Reply
from wireproof.scenarios.common.tools import offer_tools
from wireproof.wire.exchange import Context, Json, Request
from wireproof.wire.values import as_dict, as_list, as_text

ALL = "all"
MOST_TRIED = 5  # listed models, in search of one that chats
_NOT_CHAT = re.compile(
    r"embed|rerank|whisper|tts|dall-e|diffusion|moderation|transcribe|realtime|image|\b(babbage|davinci|bge|voyage)\b",
    re.IGNORECASE,
)
_SAYS_NOT_CHAT = re.compile(r"not_chat|not (a|support) chat")


async def wait_until_up(session: Session) -> None:
    """Poll the model list, which is free, until something other than a 5xx answers."""
    deadline = time.monotonic() + session.settings.wait
    request = Request(
        "GET", session.target.url("/models"), session.target.request_headers(session.contracts.own.protocol)
    )
    while (left := deadline - time.monotonic()) > 0:
        session.budget.reserve(0)
        exchange = await transport.perform(session.client, request, min(left, session.settings.timeout))
        if exchange.response and (exchange.response.status or 0) < 500:
            return
        await session.budget.sleep(min(0.5, left))


async def prepare(session: Session, contract: Contract) -> tuple[list[Gateway], dict[str, str]]:
    """A gateway for each model that answers, and why any other does not. Raises if none does."""
    named = list(dict.fromkeys(model for model in session.settings.models if model != ALL))
    catalog, listed, picks_one = None, [], not session.settings.models
    if picks_one or ALL in session.settings.models:
        catalog = await _catalog(session, contract, [])
        listed = _chat_models(session, catalog)[: MOST_TRIED if picks_one else None]

    ready, problems, shape = [], {}, Shape(contract)
    for model in dict.fromkeys(named + listed):
        gateway = Gateway(session, contract, model, Facts(defaults=dict(shape.required), least_cap=shape.least_cap))
        control = await gateway.control(first=True)
        if problem := _diagnosis(session, control):
            raise IncompleteError(problem)
        if control.ok and control.whole:
            ready.append((gateway, control))
        else:
            problems[model] = f"{session.target.name} did not answer a plain request for {model}: {control.gist}"
        if picks_one and control.status not in (400, 403, 404):
            break
    if not ready:
        raise IncompleteError("; ".join(problems.values()))
    catalog = catalog or await _catalog(session, contract, named)
    await together(_learn(gateway, control, catalog) for gateway, control in ready)
    wanted = {model: why for model, why in problems.items() if model in named or not _SAYS_NOT_CHAT.search(why)}
    return [gateway for gateway, _ in ready], {} if picks_one else wanted


def _chat_models(session: Session, catalog: Reply) -> list[str]:
    if not (models := [entry["id"] for entry in _entries(catalog) if _is_chat(entry)]):
        hint = "lists no chat model" if catalog.ok else f"gave {catalog.gist}"
        raise IncompleteError(_diagnosis(session, catalog) or f"the model list {hint}; give --model")
    return models


async def _catalog(session: Session, contract: Contract, models: list[str]) -> Reply:
    """A few tries, since it tells what can be tested. If they fail, `models.list` looks into why."""
    gateway, how = (
        Gateway(session, contract, ""),
        {"kind": "optional", "dispensable": True, "context": Context(models=tuple(models))},
    )
    for attempt in (1, 2, 3):
        reply = await gateway.send(None, "first catalog", path="/models", options=ONCE, attempt=attempt, **how)
        wait = advised_wait(reply) or attempt / 2
        if attempt == 3 or not (reply.failure and (reply.status or 0) > 403) or wait > session.patience / 2:
            break
        await session.budget.sleep(wait)
    return reply


def _diagnosis(session: Session, reply: Reply) -> str:
    """What is wrong with the URL or the key, if that is what this first reply shows."""
    target, status = session.target, reply.status
    if not status:
        return f"cannot reach {target.name}: {reply.failure}"
    if status == 401:
        variable = session.settings.key_env  # a user may have given the key itself by mistake
        shown = variable if re.fullmatch(r"[A-Z_][A-Z\d_]*", variable) else "the variable that --key-env names"
        whose = "refused the key" if target.key else f"needs a key, and {shown} is not set"
        return f"{target.name} {whose}: {reply.gist}"
    if 300 <= status < 400:
        return f"{target.name} redirects to {reply.headers.get('location')}; give the final URL"
    if reply.is_web_page and status < 500:
        return f"{target.name} answers {status} with a web page; check the URL, and any login in front of it"
    return ""


def _entries(catalog: Reply) -> list[Json]:
    entries = as_list(as_dict(catalog.json).get("data") or catalog.json) if catalog.ok else []
    return [entry for entry in entries if as_text(as_dict(entry).get("id"))]


def _is_chat(entry: Json) -> bool:
    return not (entry.get("supports_embeddings") or _NOT_CHAT.search(entry["id"]))


async def _learn(gateway: Gateway, control: Reply, catalog: Reply) -> None:
    session, facts = gateway.session, gateway.facts
    settings, profile, entries = session.settings, gateway.contract.profile, _entries(catalog)
    facts.catalog_served = catalog.ok
    facts.entry = next((entry for entry in entries if entry["id"] == gateway.model), {})
    _find_other_models(facts, entries, settings.embedding_model)
    listed = {name: facts.entry.get(f"supports_{name}") for name in ("tools", "images", "reasoning")}
    declared = {name: value for name, value in listed.items() if type(value) is bool} | settings.features
    present = {
        "key": not settings.keyless and bool(session.target.key or profile.key_required),
        "embeddings": facts.embedding_model,
        "toolless-model": facts.toolless_model,
        "legacy-key": session.target.legacy_key,
        "byok-model": settings.byok_model,
        "file-id": settings.file_id,
        "upstream": session.upstream_sides,
    }
    facts.features = {*profile.features, *settings.probes}
    facts.features |= {name for name, value in (present | declared).items() if value}
    facts.features -= {name for name, value in declared.items() if not value}

    # Without effort `none`, a model that reasons spends every small cap before it writes a word.
    seems_to_reason = not control.text or (control.answer and control.answer.shows_reasoning)
    if declared.get("reasoning", "reasoning" in facts.features or seems_to_reason):
        asked = gateway.write(cap=8, effort="none")
        if (await gateway.send(asked, "effort none", kind="optional")).ok:
            facts.effort = "none"
        else:
            facts.always_reasons = True
    if "tools" not in declared and await offer_tools(gateway):
        facts.features.add("tools")


def _find_other_models(facts: Facts, entries: list[Json], embedding_model: str) -> None:
    embedders = [e["id"] for e in entries if e.get("supports_embeddings", "embed" in e["id"].lower()) is True]
    toolless = [entry["id"] for entry in entries if _is_chat(entry) and entry.get("supports_tools") is False]
    facts.embedding_model = embedding_model or next(iter(embedders), "")
    facts.toolless_model = next(iter(toolless), "")
