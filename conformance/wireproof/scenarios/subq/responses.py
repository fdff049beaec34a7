"""SubQ's conversations and input parts, on Responses."""

from wireproof.live.gateway import ONE_WORD, Gateway, together
from wireproof.scenarios.registry import scenario
from wireproof.scenarios.responses.state import UNKNOWN_CONVERSATION, response_id
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_text

_TEXT_PART = {"type": "input_text", "text": ONE_WORD}


def _stored_by_default(gateway: Gateway, **fields: object) -> Json:
    request = gateway.write()
    request.pop("store", None)
    return request | fields


@scenario("responses.conversations", serves=["accepts.continuation", "conversation.present"], protocol="responses")
async def conversations(gateway: Gateway) -> None:
    """Continue one response in each way that the page promises, and in two that it refuses."""
    await gateway.both(gateway.write() | {"conversation": UNKNOWN_CONVERSATION}, "unknown-conversation", kind="invalid")
    first = await gateway.send(_stored_by_default(gateway, instructions="Be brief."))
    if not (first.answer and response_id(first)):
        return
    following = _stored_by_default(gateway, previous_response_id=response_id(first))
    if conversation := as_text(as_dict(first.answer.native.get("conversation")).get("id")):
        await gateway.send(_stored_by_default(gateway, conversation=conversation), "continuation by conversation")
    await gateway.send(following | {"stream": True}, "continuation as a branch")
    await gateway.send(following | {"store": False}, "continuation that is not stored")
    stray = [{"type": "function_call_output", "call_id": "call_wireproof", "output": "OK"}]
    await gateway.send(following | {"input": stray}, "stray-tool-output", kind="invalid")


@scenario("responses.parts", serves=["accepts.bare-parts", "refuses.*-file*", "refuses.file-*"], protocol="responses")
async def parts(gateway: Gateway) -> None:
    """A bare array of parts, and file parts that name no uploaded file."""
    await gateway.send(gateway.ask([_TEXT_PART]), "bare-parts")
    files = {
        "file-part without an id": {"filename": "notes.txt"},
        "file-part inline": {"filename": "notes.txt", "file_data": "data:text/plain;base64,T0s="},
        "unknown-file": {"file_id": "file-wireproof-no-such-file"},
    }
    await together(
        gateway.both(gateway.ask([_TEXT_PART, {"type": "input_file"} | fields]), cause, kind="invalid")
        for cause, fields in files.items()
    )
