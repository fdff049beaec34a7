"""The few requests that find out what a model can do, before any case runs."""

from wireproof.config import FEATURES, ModelFacts
from wireproof.live.ceiling import CAP_SLACK
from wireproof.live.gateway import Gateway, together
from wireproof.live.session import SendOptions, overspent
from wireproof.live.transport import estimate_tokens
from wireproof.reply import Reply
from wireproof.scenarios.common.tools import offer_tools
from wireproof.scenarios.learning import refusals
from wireproof.scenarios.learning.learner import ENOUGH_TO_FINISH
from wireproof.scenarios.learning.models import RESOURCE_PREFIX, ModelList
from wireproof.wire.exchange import Json

EFFORT_PROBE_CAP = 8
WORDS_PAST_CAP = 12  # enough to show that a cap is ignored, and few enough to pay for
TOKENS_PER_WORD = 2  # with room to spare


async def check_cap(gateway: Gateway, mode: Json) -> None:
    """Under a token budget, stop the run if caps do not hold. The task ends soon even if they do not."""
    words = gateway.facts.least_cap + WORDS_PAST_CAP
    request = gateway.write("Repeat exactly:" + " red blue" * (words // 2), cap=1) | mode
    options = SendOptions(slot=False, spare_tokens=TOKENS_PER_WORD * words)
    reply = await gateway.send(request, "control", options=options, stage="model list", dispensable=True)
    if not (reply.choices and reply.options.cap):
        return
    spent = reply.output_tokens or estimate_tokens(f"{reply.choices[0].reasoning} {reply.text}")
    if spent > reply.options.cap + CAP_SLACK:
        gateway.session.budget.stop(overspent(spent, reply.options.cap))


async def learn_features(gateway: Gateway, control: Reply, models: ModelList, given: ModelFacts) -> None:
    facts, settings = gateway.facts, gateway.session.settings
    _read_model_list(gateway, models)
    listed = {name: facts.entry.get(f"supports_{name}") for name in FEATURES}
    declared = {name: value for name, value in listed.items() if type(value) is bool} | settings.features
    facts.features = {*gateway.contract.profile.features, *settings.probes, *_provided(gateway)}
    facts.features |= {name for name, is_present in declared.items() if is_present}
    facts.features -= {name for name, is_present in declared.items() if not is_present}

    seems_to_reason = "reasoning" in facts.features or facts.reasons or not control.text
    facts.reasons |= "reasoning" in facts.features
    probes = []
    if given.effort:
        facts.effort = given.effort
    elif facts.reasons or declared.get("reasoning", seems_to_reason):
        probes.append(_find_least_effort(gateway, given))
    if "tools" not in declared:
        probes.append(_find_tools(gateway))
    await together(probes)
    if facts.effort and facts.least_cap > ENOUGH_TO_FINISH and not given.least_cap:
        facts.least_cap = ENOUGH_TO_FINISH  # less effort may need less room, and a refusal raises it again
        await gateway.send(gateway.write(), "control", kind="optional")


async def takes_streams(gateway: Gateway) -> bool:
    """A classifier answers a plain request too, but refuses tools and streams."""
    if "tools" in gateway.facts.features:
        return True
    reply = await gateway.send(gateway.write(cap=1, stream=True), "stream", kind="optional")
    return reply.status != 400


def _read_model_list(gateway: Gateway, models: ModelList) -> None:
    facts, session = gateway.facts, gateway.session
    facts.catalog_served = models.reply.ok
    facts.entry = models.entry(gateway.model)
    facts.embedding_model = session.settings.embedding_model
    if session.target.deployment:  # its list is a catalogue, of models that are not at this URL
        return
    prefix = "" if facts.entry.get("id", gateway.model) == gateway.model else RESOURCE_PREFIX
    facts.embedding_model = facts.embedding_model or models.embedding_model().removeprefix(prefix)
    facts.toolless_model = models.toolless_model().removeprefix(prefix)


def _provided(gateway: Gateway) -> list[str]:
    """The features that come from the user's settings and the model list, and not from the model."""
    session, settings = gateway.session, gateway.session.settings
    provided = {
        "key": not settings.keyless and bool(session.target.key or gateway.contract.profile.key_required),
        "embeddings": gateway.facts.embedding_model,
        "toolless-model": gateway.facts.toolless_model,
        "legacy-key": session.target.legacy_key,
        "byok-model": settings.byok_model,
        "file-id": settings.file_id,
        "upstream": session.upstream_sides,
    }
    return [name for name, value in provided.items() if value]


async def _find_tools(gateway: Gateway) -> None:
    was_accepted = await offer_tools(gateway)
    ran_out_of_cap = ("preflight", "optional", "tools") in gateway.facts.withheld
    if was_accepted or ran_out_of_cap:
        gateway.facts.features.add("tools")


async def _find_least_effort(gateway: Gateway, given: ModelFacts) -> None:
    """A model that reasons much spends every small cap before it writes a word."""
    facts = gateway.facts
    efforts = given.efforts or gateway.contract.profile.efforts or ("none",)
    least = min(efforts, key=refusals.EFFORTS.index) if set(efforts) <= set(refusals.EFFORTS) else efforts[0]
    reply = await _try_effort(gateway, least)
    offered = refusals.listed_efforts(reply)
    if offered and not refusals.cap_ran_out(reply):
        least = offered[0]
        reply = await _try_effort(gateway, least)
    if reply.ok or refusals.cap_ran_out(reply):
        facts.effort = least
    wrote_nothing = not reply.text and any(choice.finish == "cap" for choice in reply.choices)
    if given.always_reasons is None and (facts.effort != "none" or wrote_nothing):
        facts.always_reasons = True


async def _try_effort(gateway: Gateway, effort: str) -> Reply:
    return await gateway.send(gateway.write(cap=EFFORT_PROBE_CAP, effort=effort), f"effort {effort}", kind="optional")
