"""What each client is asked to do, and how its result differs from the one that a clean gateway gives."""

from dataclasses import dataclass, replace

from drivers import AGENTS

from wireproof.clients.measurements import FINE, Effect

HARD_TEXT = 'Repeat exactly: 바다 🌊 "quoted" \\ a\u2028b [DONE] data: x\n\nnext line 끝'
WEATHER = "What is the weather in Oslo and in Seoul?"
COLOURS = "Repeat exactly: red green blue black white pink"


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    occasion: str = ""  # ends the phrase for a harm
    protocol: str = ""
    style: str = "plain"  # or "stream", or "helper" for an SDK's own accumulator where it has both
    model: str = ""
    cap: int = 0
    stop: tuple[str, ...] | None = None
    tools: bool = False
    choice: str = ""  # for the first step
    schema: bool = False
    reasoning: bool = False
    repeats: str = ""  # a basic task whose faults it is tried under too, since some clients then use another parser

    @property
    def mode(self):
        return "plain" if self.style == "plain" else "streamed"

    @property
    def is_basic(self):
        """Whether it is tried under every fault that it provokes. The others are for faults that these do not."""
        return self.name in ("text", "tools", "reasoning")

    @property
    def is_optional(self):
        """Whether it uses an option that most applications do without."""
        return bool(self.stop or self.choice or self.reasoning)


TASKS = [
    Task("text", HARD_TEXT),
    Task("tools", WEATHER, "in a tool loop", tools=True),
    Task("reasoning", "What is the weather in Oslo?", "in a tool loop with reasoning", tools=True, reasoning=True),
    Task("story", "Tell a long story.", cap=30),
    Task("stop", COLOURS, "with a stop sequence", stop=("green blue",)),
    Task("unmet stop", COLOURS, "with a stop sequence", stop=("pinkzq",)),
    Task("named tool", "What is the weather in Oslo?", "with a named tool", tools=True, choice="get_time"),
    Task("required tool", "Say OK.", "when a call is required", tools=True, choice="required"),
    Task("no tool", WEATHER, "when calls are forbidden", tools=True, choice="none"),
    Task("schema", "Is JSON a data format? Answer in JSON.", "with structured output", schema=True, repeats="text"),
    Task("refusal", "Say OK.", "for an unknown model", model="wireproof-no-such-model"),
]


def _can_do(client, protocol, task):
    if client in AGENTS:
        return task.name in ("text", "tools", "story") and task.style == "stream"
    if task.style == "helper" and client != "openai-python":
        return False
    if task.stop and protocol == "responses":
        return False
    if task.schema and protocol == "messages":
        return False
    return not (task.choice and client == "pydantic-ai")


def tasks_for(client, protocol):
    every = [replace(task, protocol=protocol, style=style) for task in TASKS for style in ("plain", "stream", "helper")]
    return [task for task in every if _can_do(client, protocol, task)]


def effect_of(task, clean, got):
    kind, how = _difference(task, clean, got)
    if kind == "fine":
        return FINE
    return Effect(kind, f"{how} {task.occasion}".strip(), task.is_optional)


def _difference(task, clean, got):
    if got.get("looped"):
        return "hangs", "repeats its request without end"
    if got.get("hung"):
        return "hangs", "hangs"
    if task.name == "refusal":
        return _difference_in_refusal(clean, got)
    if "error" in got:
        return "raises", f"raises {got['error']}"
    if got["calls"] != clean["calls"]:
        return "corrupts", "gives wrong calls" if got["calls"] else "loses the calls"
    if task.cap and got["text"] != clean["text"] and str(got["text"]).startswith(clean["text"]):
        return "misreports", "gives more than the cap allows"
    if got["text"] != clean["text"]:
        return "corrupts", "gives wrong text" if got["text"] else "loses the text"
    if got.get("finish") != clean.get("finish"):
        return "misreports", "gives a wrong reason for the end"
    if got["usage"] != clean["usage"] and not task.tools:  # in a loop, the counts follow from what was sent back
        return "misreports", "gives wrong token counts"
    return "fine", ""


def _difference_in_refusal(clean, got):
    if "error" not in got:
        return "misreports", "gives an answer"
    if got["error"] != clean["error"]:
        return "misreports", f"raises {got['error']} in place of {clean['error']}"
    return "fine", ""
