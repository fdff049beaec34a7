"""What one model has shown that it takes, and fitting requests to it."""

from wireproof.config import ModelFacts
from wireproof.contract import Contract
from wireproof.live.ceiling import fields_for
from wireproof.live.facts import Facts
from wireproof.live.session import Excuse
from wireproof.reply import Reply
from wireproof.scenarios.learning import refusals
from wireproof.scenarios.learning.dialects import DIALECTS
from wireproof.scenarios.learning.promises import is_promised
from wireproof.wire.exchange import Intent, Json
from wireproof.wire.values import as_int, preview

ENOUGH_TO_FINISH = 16  # tokens with which a model that refuses to be cut short answers all the same
MOST_TO_FINISH = 256  # for the control request, whose cap is raised until it works
CAP_GROWTH = 4
DRAWN = "generated"  # begins the cause of every drawn request
QUOTED = 120  # characters of a refusal that the report shows


class ModelLearner:
    """Only a clean 400 that names its cause teaches anything, and never against a vendor's document or a setting."""

    def __init__(self, contract: Contract, facts: Facts, given: ModelFacts) -> None:
        self._contract = contract
        self._protocol = contract.protocol
        self._dialect = DIALECTS[contract.protocol.name]
        self._facts = facts
        self._given = given
        self._documented_least_cap = facts.least_cap
        self._refused: dict[str | None, set[str]] = {}  # parameters, by the effort that they were refused with
        self._refused_efforts: list[Json] = []  # each as the fields that asked for it
        self._accepted: set[tuple[str | None, str, str]] = set()  # effort, parameter and value
        self._accepted_efforts: list[Json] = []
        self._own_call_ids: set[str] = set()
        self._avoids_top_p_corners = False
        self._tools_effort = given.tools_effort
        self._short_call_ids = bool(given.short_call_ids)
        self._signed_calls = bool(given.signed_calls)
        self.efforts = list(given.efforts or ())

        facts.least_cap = max(given.least_cap or facts.least_cap, self._protocol.least_cap)
        facts.refused = dict.fromkeys(given.refuses or (), "as the settings say")
        facts.always_reasons = bool(given.always_reasons)
        if given.cap_field and given.cap_field == self._dialect.cap_alias:
            facts.cap_alias = given.cap_field

    @property
    def _essential(self) -> tuple[str, ...]:
        may_translate = "upstream" in self._facts.features
        return self._dialect.essential + (self._dialect.untranslatable if may_translate else ())

    def adapt(self, body: Json, intent: Intent) -> Json | None:
        """The request as the model takes it, or None if its point is a parameter that the model refuses."""
        body = self._with_cap_name(body)
        if intent.kind == "invalid":  # dropping a field could mend the very fault that it carries
            return body
        # Where the least cap is a must, a hand-written request that still has it is the one that tests it.
        if self._dialect.may_raise_cap or self._given.least_cap or intent.cause.startswith(DRAWN):
            body = self._with_least_cap(body)
        fitted = self._fit_effort(self._fit_history(body), intent)
        return fitted and self._without_refused(fitted, intent)

    def _with_cap_name(self, body: Json) -> Json:
        usual, alias = self._protocol.cap_field, self._facts.cap_alias
        if not alias or usual not in body:
            return body
        return {alias: body[usual]} | _without(body, {usual})

    def _with_least_cap(self, body: Json) -> Json:
        name = self._facts.cap_alias or self._protocol.cap_field
        is_raised = self._facts.least_cap > self._documented_least_cap
        if is_raised and 0 < (as_int(body.get(name)) or 0) < self._facts.least_cap:
            return body | {name: self._facts.least_cap}
        return body

    def _fit_history(self, body: Json) -> Json:
        if self._short_call_ids:
            body = self._dialect.shorten_call_ids(body, self._own_call_ids)
        if self._signed_calls:
            body = self._dialect.close_turn(body, self._own_call_ids)
        return body

    def _effort_in(self, body: Json) -> Json:
        return {name: body[name] for name in self._dialect.effort_fields if name in body}

    def _with_effort(self, body: Json, effort: str | None) -> Json:
        return _without(body, set(self._dialect.effort_fields)) | fields_for(self._protocol, effort=effort)

    def _fit_effort(self, body: Json, intent: Intent) -> Json | None:
        if self._tools_effort and body.get("tools"):
            return self._with_effort(body, self._tools_effort)
        if self._effort_in(body) not in self._refused_efforts:
            return body
        if intent.cause.startswith(DRAWN):
            return self._with_effort(body, self._facts.effort)
        self._facts.withhold(intent, f"the model refuses {preview(self._effort_in(body))}")
        return None

    def _without_refused(self, body: Json, intent: Intent) -> Json | None:
        options = self._protocol.read_options(body)
        refused = {*self._refused.get(options.effort, ()), *(self._given.refuses or ())} & body.keys()
        if self._avoids_top_p_corners and (options.top_p == 0 or options.temperature == 0):
            refused.add("top_p")
        essential = sorted(refused.intersection(self._essential))
        if essential and not intent.cause.startswith(DRAWN):
            self._facts.withhold(intent, f"the model refuses {essential[0]}")
            return None
        companions = {self._dialect.companions.get(name, name) for name in refused}
        return _without(body, refused | companions)

    def review(self, reply: Reply) -> Excuse | None:
        """Learn from a reply. If it is a refusal that is no fault of the gateway's, say why."""
        intent = reply.intent
        if not intent or intent.kind in ("invalid", "scripted"):
            return None
        if intent.other_model:
            return self._review_other_model(reply, intent)
        if reply.answer:
            self._note_accepted(reply)
            self._watch_answer(reply)
        if not refusals.message_of(reply):
            return None
        if refusals.cap_ran_out(reply):
            self._make_room_to_finish(reply, intent)
            return "the cap ran out"
        lessons = (self._learn_cap, self._learn_history, self._learn_effort, self._learn_parameter)
        return "unsupported by the model" if any(learn(reply) for learn in lessons) else None

    def _review_other_model(self, reply: Reply, intent: Intent) -> Excuse | None:
        if intent.context.named or not refusals.is_not_deployed(reply):
            return None
        self._facts.withhold(intent, f"the listed model {reply.model} is not deployed")
        return "unsupported by the model"

    def _note_accepted(self, reply: Reply) -> None:
        """What the model has taken once is no limit of the model's, so a later refusal of it is not excused."""
        sent = reply.options.native
        for name in sent.keys() & {*self._dialect.incidental, *self._essential}:
            self._accepted.add((reply.options.effort, name, preview(sent[name])))
        if self._effort_in(sent) not in self._accepted_efforts:
            self._accepted_efforts.append(self._effort_in(sent))

    def _watch_answer(self, reply: Reply) -> None:
        """Go by what the model does, whatever it accepts or is listed as."""
        self._own_call_ids.update(call.id for choice in reply.choices for call in choice.calls)
        if not (reply.answer and reply.answer.shows_reasoning):
            return
        facts = self._facts
        facts.reasons = True
        facts.shows_reasoning |= bool(reply.stream and reply.choices and reply.choices[0].reasoning)
        if reply.options.effort == "none" and self._given.always_reasons is None:
            facts.always_reasons = True

    def _make_room_to_finish(self, reply: Reply, intent: Intent) -> None:
        self._facts.reasons |= reply.options.effort != "none"
        self._facts.withhold(intent, "the model refuses a request whose cap runs out")
        if self._given.least_cap:
            return
        wanted = ENOUGH_TO_FINISH
        if intent.cause == "control":
            wanted = max(wanted, min(CAP_GROWTH * (reply.options.cap or 0), MOST_TO_FINISH))
        self._facts.least_cap = max(self._facts.least_cap, wanted)

    def _learn_cap(self, reply: Reply) -> bool:
        usual, alias = self._protocol.cap_field, self._dialect.cap_alias
        if self._is_promised(usual):
            return False
        if least := refusals.least_cap(reply, filter(None, [usual, alias])):
            if self._given.least_cap or not self._dialect.may_raise_cap:
                return False
            self._facts.least_cap = max(self._facts.least_cap, least)
            return True
        if self._given.cap_field or not alias:
            return False
        if refusals.named_parameter(reply, [usual]) and refusals.says_unsupported(reply):
            self._facts.cap_alias = alias
            return True
        return False

    def _learn_history(self, reply: Reply) -> bool:
        """The gateway must take back its own calls, so only a refusal of a made-up one is excused."""
        sent, dialect, own_ids = reply.options.native, self._dialect, self._own_call_ids
        if self._given.short_call_ids is None and refusals.refuses_call_id(reply):
            has_made_up_id = dialect.shorten_call_ids(sent, own_ids) != sent
            self._short_call_ids |= has_made_up_id
            return has_made_up_id
        if self._given.signed_calls is None and refusals.wants_signed_calls(reply):
            has_made_up_call = dialect.close_turn(sent, own_ids) != sent
            self._signed_calls |= has_made_up_call
            return has_made_up_call
        return False

    def _learn_effort(self, reply: Reply) -> bool:
        fields = self._dialect.effort_fields
        if any(map(self._is_promised, fields)):
            return False
        if refusals.refuses_tools_with_effort(reply):
            self._tools_effort = self._given.tools_effort or "none"
            return not self._given.tools_effort
        if reply.options.effort in (self._given.efforts or ()) or not refusals.refuses_effort(reply, fields):
            return False
        if self._tools_effort and reply.options.tools:  # the effort was our own doing, and it did not help
            return False
        asked = self._effort_in(reply.options.native)
        if asked in self._accepted_efforts:
            return False
        if asked not in self._refused_efforts:
            self._refused_efforts.append(asked)
        self.efforts = self.efforts or refusals.listed_efforts(reply)
        return True

    def _learn_parameter(self, reply: Reply) -> bool:
        if self._given.refuses is not None:
            return False
        name = refusals.named_parameter(reply, self._dialect.incidental + self._essential)
        is_new = name and (reply.options.effort, name, preview(reply.options.native[name])) not in self._accepted
        if is_new and refusals.says_unsupported(reply) and not self._is_promised(name):
            self._refused.setdefault(reply.options.effort, set()).add(name)
            self._facts.refused.setdefault(name, preview(refusals.message_of(reply), QUOTED))
            return True
        is_corner = refusals.refuses_top_p_here(reply)
        self._avoids_top_p_corners |= is_corner
        return is_corner

    def _is_promised(self, name: str) -> bool:
        return is_promised(self._contract, name)

    def describe(self) -> list[str]:
        """What has been learned or set, in sentences."""
        facts = self._facts
        refused_efforts = ", ".join(preview(fields) for fields in self._refused_efforts)
        sentences = {
            f"takes its cap as {facts.cap_alias}": facts.cap_alias,
            f"needs a cap of at least {facts.least_cap}": facts.least_cap > self._documented_least_cap,
            f"is sent the effort {facts.effort}": facts.effort,
            f"takes the efforts {', '.join(self.efforts)}": self.efforts,
            f"refuses {refused_efforts}": self._refused_efforts and not self.efforts,
            "reasons whatever the effort": facts.always_reasons,
            f"takes tools only with the effort {self._tools_effort}": self._tools_effort,
            "refuses a top_p of 0, or one beside a temperature of 0": self._avoids_top_p_corners,
            "takes only short call ids in a history": self._short_call_ids,
            "takes a call in the current turn only with its own signature": self._signed_calls,
        }
        refused = [f"refuses {name}: {words}" for name, words in sorted(facts.refused.items())]
        return [sentence for sentence, holds in sentences.items() if holds] + refused


def _without(body: Json, names: set[str]) -> Json:
    return {name: value for name, value in body.items() if name not in names}
