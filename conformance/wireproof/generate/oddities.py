"""Odd requests: the parts are of the right types, but contradict each other or name nothing.

A gateway may refuse or answer each, but never with a 5xx. Each is one trait, whose group means nothing.
"""

from collections.abc import Iterator

from wireproof.conversation import Image, Message, Text, Tool, ToolChoice
from wireproof.generate.histories import QUESTION, TOOL_NAME, call_turns
from wireproof.generate.invalid import Fault, InvalidRequest
from wireproof.generate.samples import PLAIN
from wireproof.generate.tool_schemas import object_of
from wireproof.generate.traits import ASSISTANT, USER, Trait, Writer, with_required
from wireproof.generate.valid import Catalog
from wireproof.wire.exchange import Json

_ODD_PROPERTIES: dict[str, Json] = {
    "unknown-type": {"type": "text"},
    "broken-reference": {"$ref": "#/$defs/Absent"},
    "broken-pattern": {"type": "string", "pattern": "(["},
    "array-without-items": {"type": "array"},
    "boolean-schema": {"type": "array", "items": True},
}


def odd_requests(catalog: Catalog) -> list[InvalidRequest]:
    """Those that the profile and the model's features allow, the likeliest to be refused first."""
    writer, tool = catalog.writer, catalog.tool
    traits = [
        *_choices(writer, tool),
        *_histories(writer, tool, has_images=catalog.has_images),
        *catalog.forms.own_oddities(writer, tool),
        Trait("no-parts", ending=[writer.items(USER)[0] | {"content": []}]),
        *_tools(writer, tool),
    ]
    if writer.protocol.has_stops:
        traits.append(Trait("empty-stop", values=writer.values(stops=("",))))
    return [_request(writer, trait) for trait in traits if _may_be_sent(catalog, trait)]


def _choices(writer: Writer, tool: Trait) -> Iterator[Trait]:
    undeclared = writer.values(tool_choice=ToolChoice("required", ("get_forecast",)))
    yield Trait("choice-of-undeclared-tool", values=undeclared, requires=(tool,))
    yield Trait("choice-without-tools", values=writer.values(tool_choice=ToolChoice("required")))


def _histories(writer: Writer, tool: Trait, *, has_images: bool) -> Iterator[Trait]:
    call, result = call_turns("odd")
    yield Trait("result-without-call", round=writer.items(USER, ASSISTANT, result, ASSISTANT), requires=(tool,))
    yield Trait("call-without-result", round=writer.items(QUESTION, call), requires=(tool,))
    if has_images:
        broken = Message("user", [Text(PLAIN), Image("data:image/png;base64,bm9uZQ")])
        yield Trait("broken-image", ending=writer.items(broken))


def _tools(writer: Writer, tool: Trait) -> Iterator[Trait]:
    for name, schema in _ODD_PROPERTIES.items():
        yield Trait(name, tools=writer.tools(Tool(name, object_of(value=schema))), requires=(tool,))
    yield Trait("empty-schema", tools=writer.tools(Tool("get_date", {})), requires=(tool,))
    yield Trait("tool-declared-twice", tools=writer.tools(Tool(TOOL_NAME, object_of())), requires=(tool,))


def _may_be_sent(catalog: Catalog, trait: Trait) -> bool:
    """A field that the document does not list is never sent, and nor are tools to a model without them."""
    uses_tools = any(each.tools or "/tool_choice" in each.values for each in with_required([trait]))
    if uses_tools and not catalog.has_tools:
        return False
    return all(site[1:] in catalog.schema.fields for site in trait.values)


def _request(writer: Writer, trait: Trait) -> InvalidRequest:
    request = writer.request([trait])
    site = next(iter(trait.values), "/tools" if trait.tools else f"/{writer.protocol.history_field}")
    return InvalidRequest(Fault("odd", site, (site[1:],), request[site[1:]]), f"odd {trait.name}", request)
