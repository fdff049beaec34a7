"""A citation of a web page, added to an answer that has been written."""

from wireproof.reference.turn import Turn
from wireproof.wire.exchange import Json

_TITLE = "A page"


def cite_in_body(turn: Turn, body: Json, url: str) -> None:
    if turn.endpoint.name == "chat":
        body["choices"][0]["message"]["annotations"] = [_chat_form(url)]
    elif turn.endpoint.name == "responses":
        body["output"][-1]["content"][0]["annotations"] = [_responses_form(url)]
    else:
        body["content"][-1]["citations"] = [_messages_form(url)]


def cite_in_ending(turn: Turn, ending: list[Json], url: str) -> list[Json]:
    """`ending` holds the events that follow the last text."""
    first = ending[0]
    if turn.endpoint.name == "chat":
        choice = {"index": 0, "delta": {"annotations": [_chat_form(url)]}, "finish_reason": None}
        return [first | {"choices": [choice]}, *ending]
    if turn.endpoint.name == "messages":
        delta = {"type": "citations_delta", "citation": _messages_form(url)}
        return [{"type": "content_block_delta", "index": first["index"], "delta": delta}, *ending]
    added = {name: first[name] for name in ("sequence_number", "item_id", "output_index", "content_index")}
    added |= {
        "type": "response.output_text.annotation.added",
        "annotation_index": 0,
        "annotation": _responses_form(url),
    }
    _, part_done, item_done, last = ending
    for part in (part_done["part"], item_done["item"]["content"][0], last["response"]["output"][-1]["content"][0]):
        part["annotations"] = [_responses_form(url)]
    for event in ending:
        event["sequence_number"] += 1
    return [added, *ending]


def _page(url: str) -> Json:
    return {"url": url, "title": _TITLE, "start_index": 0, "end_index": 1}


def _chat_form(url: str) -> Json:
    return {"type": "url_citation", "url_citation": _page(url)}


def _responses_form(url: str) -> Json:
    return {"type": "url_citation"} | _page(url)


def _messages_form(url: str) -> Json:
    return {
        "type": "web_search_result_location",
        "url": url,
        "title": _TITLE,
        "cited_text": "A",
        "encrypted_index": "0",
    }
