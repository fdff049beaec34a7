"""Tool calls: each tool choice, several calls, and a round trip."""

from wireproof.conversation import Message, Text, Tool, ToolCall, ToolChoice, ToolResult
from wireproof.generate import samples
from wireproof.generate.schema import RequestSchema
from wireproof.live.gateway import MODES, ONE_WORD, Gateway, together
from wireproof.live.session import Judged
from wireproof.reply import Reply
from wireproof.rules import Outcomes
from wireproof.rules.common.tools import CUT_CALL, TYPED_CALL
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Json
from wireproof.wire.values import parse_json

WEATHER = Tool("get_weather", {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]})
CLOCK = Tool("get_time")
BOOKING = Tool(
    "book_room",
    {
        "type": "object",
        "properties": {
            "nights": {"type": "integer"},
            "late": {"type": "boolean"},
            "zip": {"type": "string"},
            "floors": {"type": "array", "items": {"type": "integer"}},
            "guest": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
            "note": {"type": "string"},
            "price": {"type": "number"},
        },
        "required": ["nights", "late", "zip", "floors", "guest"],
    },
)
_LONG_VALUE = " ".join(f"step {number} of the plan" for number in range(1, 9))
PLAN = Tool(
    "save_plan",
    {"type": "object", "properties": {"plan": {"type": "string", "enum": [_LONG_VALUE]}}, "required": ["plan"]},
)
ROOM = 48  # tokens for one small call
RESULT = "12 degrees"


def weather_turns(city: str = "Oslo", call_id: str = samples.CALL_ID) -> list[Message]:
    """An assistant's call and its result."""
    call = ToolCall(call_id, WEATHER.name, f'{{"city": "{city}"}}')
    return [Message("assistant", [call]), Message("tool", [ToolResult(call_id, [Text(RESULT)])])]


def coached(question: str) -> list[Message]:
    """Three example calls first, so that even a tiny model would call get_weather if it were let."""
    messages = []
    for number, city in enumerate(["Rome", "Lima", "Cairo"]):
        messages.append(Message.of("user", f"What is the weather in {city}?"))
        messages += weather_turns(city, f"call_{number:032x}")
        messages.append(Message.of("assistant", "It is 12 degrees."))
    return [*messages, Message.of("user", question)]


def terse() -> list[Message]:
    """A conversation that any model would carry on with one word, and no call."""
    turn = [Message.of("user", ONE_WORD), Message.of("assistant", "OK")]
    return [*turn, *turn, *turn, turn[0]]


async def force_call(gateway: Gateway, request: Json, cause: str) -> Judged:
    """Demand a call. Prose that runs into the cap decides nothing, so it gets one more try, with room to end."""
    reply, outcomes = await gateway.judged(request, cause)
    if reply.ok and reply.text and not reply.calls and reply.choices[0].finish == "cap":
        return await gateway.judged(request | {gateway.protocol.cap_field: 4 * ROOM}, cause)
    return reply, outcomes


async def offer_tools(gateway: Gateway) -> bool:
    """Whether a model that nobody has described takes tools at all."""
    return (await gateway.send(gateway.write(tools=[WEATHER], cap=24), "tools", kind="optional")).ok


@scenario("tools.round-trip", serves="tools.*", needs="tools", quick=True)
async def round_trip(gateway: Gateway) -> None:
    """A call is required where none is needed. The gateway's own turn then goes back, with the call's result."""
    await together(_round_trip(gateway, mode) for mode in MODES)


async def _round_trip(gateway: Gateway, mode: Json) -> None:
    forced = gateway.write(terse(), cap=ROOM, tools=[WEATHER], tool_choice=ToolChoice("required"))
    reply, outcomes = await force_call(gateway, forced | mode, "tools required")
    if reply.answer and _has_whole_calls(reply) and not _has_wrong_shape(outcomes):
        results = [ToolResult(call.id, [Text(RESULT)]) for call in reply.calls]
        follow_up = gateway.write(terse(), cap=16, tools=[WEATHER])
        follow_up[gateway.protocol.history_field] += gateway.protocol.write_follow_up(reply.answer, results)
    else:
        follow_up = gateway.write([*terse(), *weather_turns()], cap=16, tools=[WEATHER])
    await gateway.send(follow_up | mode, "tools result")


def _has_wrong_shape(outcomes: Outcomes) -> bool:
    return any(rule.endswith(".schema") for rule in outcomes.failed)


def _has_whole_calls(reply: Reply) -> bool:
    """Whether a client could run the calls. Sending back a broken one would turn one defect into two findings."""
    is_finished = reply.ok and bool(reply.calls) and reply.choices[0].finish in ("finished", "tool_call")
    return is_finished and all(
        call.id and call.name and type(parse_json(call.arguments)[0]) is dict for call in reply.calls
    )


@scenario("tools.named", serves="tools.*", needs="tools")
async def named(gateway: Gateway) -> None:
    """The choice names the tool that the model would not pick, which has no parameters."""
    options: Json = {"cap": ROOM, "tools": [WEATHER, CLOCK], "tool_choice": ToolChoice("required", (CLOCK.name,))}
    tempted = gateway.write(coached("What is the weather in Oslo?"), **options)
    _, (streamed, _) = await together(force_call(gateway, tempted | mode, "tools named") for mode in MODES)
    if not _has_whole_calls(streamed):  # a small model may manage with less to imitate
        await force_call(gateway, gateway.write(terse(), stream=True, **options), "tools named")


@scenario("tools.none", serves="tools.*", needs="tools")
async def none(gateway: Gateway) -> None:
    """No call is allowed where one is wanted."""
    messages = coached("What is the weather in Oslo?")
    await gateway.both(gateway.write(messages, cap=32, tools=[WEATHER], tool_choice=ToolChoice("none")), "tools none")


@scenario("tools.parallel", serves="tools.*", needs="tools")
async def parallel(gateway: Gateway) -> None:
    """A question that needs two calls, left to the model, and then with one call at most."""
    messages = coached("What is the weather in Oslo and in Seoul? Call get_weather for both, and get_time.")
    tools = [WEATHER, CLOCK]
    several = gateway.write(messages, cap=64, tools=tools, tool_choice=ToolChoice("auto"))
    requests = [several | mode for mode in MODES]
    single = gateway.write(messages, cap=ROOM, tools=tools, tool_choice=ToolChoice("required"), parallel_calls=False)
    if single.keys() <= RequestSchema(gateway.contract).fields.keys():
        requests.append(single | {"stream": True})
    await together(gateway.send(request, "tools parallel") for request in requests)


@scenario("tools.typed", serves="tools.arguments-fit")
async def typed_arguments(gateway: Gateway) -> None:
    """Arguments of every JSON type, some optional, and a string that looks like a number."""
    question = "Book a room for Ada: 2 nights, late arrival, zip 12345, floors 3 and 4."
    request = gateway.write(question, cap=72, tools=[BOOKING], tool_choice=ToolChoice("required"))
    await gateway.both(request, TYPED_CALL)


@scenario("tools.cut", serves="tools.cut-reports-cap")
async def cut_call(gateway: Gateway) -> None:
    """A forced call whose one argument is longer than the cap. A gateway may refuse that."""
    requests = [
        gateway.write(f"Save this plan: {_LONG_VALUE}", cap=cap, tools=[PLAN], tool_choice=ToolChoice("required"))
        for cap in (20, 5)  # a model spends some tokens before the arguments begin, and how many is not known
    ]
    for request in requests:
        replies = await gateway.both(request, CUT_CALL, kind="optional")
        if not all(_has_whole_calls(reply) for reply in replies):
            return
