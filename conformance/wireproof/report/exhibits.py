"""An exchange made fit to show: cut down around the places that findings name, with a curl line and a timeline."""

from collections.abc import Sequence
from copy import copy

from wireproof.redaction.prompts import without_prompts
from wireproof.reply import Reply
from wireproof.report import curl, streams
from wireproof.report.listing import Listing, cut
from wireproof.report.places import Place
from wireproof.report.result import Exhibit, Span
from wireproof.report.speed import output_times
from wireproof.wire.exchange import Exchange, Headers
from wireproof.wire.frames import Stream

LONGEST_URL, LONGEST_HEADER_NAME, LONGEST_HEADER_VALUE = 300, 80, 200  # characters
HEADERS_SHOWN = 40
TEXT_SHOWN = 2000  # bytes of the answer that a stream adds up to
ROOM = 400_000  # bytes for the frames of one stream


def timeline_of(reply: Reply, receipt_field: str = "") -> Exhibit:
    """An exhibit that quotes nothing of the exchange."""
    exchange = reply.exchange
    shown = Exhibit(source=exchange.source, caller=exchange.caller, ending=_ending(reply))
    if intent := reply.intent:
        shown.case, shown.cause = intent.case, intent.cause
    if reply.stream:
        shown.timeline = streams.timeline(reply, reply.stream, receipt_field)
        shown.first_token = next(iter(output_times(reply)), None)
        if exchange.timing and exchange.timing.arrivals:
            shown.longest_gap = round(exchange.timing.longest_gap, 4)
    return shown


def exhibit(reply: Reply, places: Sequence[Place] = (), receipt_field: str = "", room: int = ROOM) -> Exhibit:
    """The request and the response, with a span for each place, in their order."""
    shown = timeline_of(reply, receipt_field)
    withheld = without_prompts(reply.exchange)
    if withheld is not reply.exchange:
        shown.withholds_prompts = True
        reply = _reply_of(withheld, reply)
    spans = _add_request(shown, reply, [place for place in places if place.part == "request"])
    status = f"status {reply.status or 'not recorded'}"
    shown.head, head_spans = _head(status, reply.headers, [place for place in places if place.part == "head"])
    if reply.stream:
        shown.rows = streams.rows(reply, reply.stream, places, room, receipt_field)
        spans |= _add_frames(shown, reply.stream, [place for place in places if place.part == "frame"])
        if Place("text") in places or not shown.withholds_prompts:  # in one piece, it could repeat a prompt
            shown.text = cut(reply.text.encode(errors="replace"), TEXT_SHOWN)
    else:
        shown.body, body_spans = _listed(reply.body, [place for place in places if place.part == "body"])
        spans |= body_spans
    spans |= head_spans
    shown.spans = [spans.get(place) or Span(place.part, place.number) for place in places]
    return shown


def _reply_of(edited: Exchange, original: Reply) -> Reply:
    """A response that was not edited is not parsed again, which would double the memory of a long stream."""
    if edited.response != original.exchange.response:
        return Reply(edited, original.protocol)
    reply = copy(original)
    reply.exchange = edited
    return reply


def _ending(reply: Reply) -> str:
    exchange, stream = reply.exchange, reply.stream
    if exchange.ending == "complete" and stream and not stream.end:
        return f"closed without {reply.protocol.end_name}"
    return f"{exchange.ending} {exchange.detail}".strip()


def _listed(data: bytes, places: list[Place], first_line: int = 0) -> tuple[str, dict[Place, Span]]:
    listing = Listing(data, [place.pointer for place in places])
    spans = {}
    for place in places:
        first, last, missing = listing.lines_of(place.pointer)
        note = f"{missing} is missing" if missing else ""
        spans[place] = Span(place.part, place.number, first_line + first, first_line + last, note)
    return listing.text, spans


def _head(first_line: str, headers: Headers, places: list[Place]) -> tuple[str, dict[Place, Span]]:
    wanted = {place.header for place in places}
    names = [name for position, name in enumerate(headers) if position < HEADERS_SHOWN or name in wanted]
    lines = [first_line, *(f"{name[:LONGEST_HEADER_NAME]}: {headers[name][:LONGEST_HEADER_VALUE]}" for name in names)]
    spans = {}
    for place in places:
        if place.header == "status":
            spans[place] = Span(place.part)
        elif place.header in names:
            line = names.index(place.header) + 1
            spans[place] = Span(place.part, first=line, last=line)
        elif place.header:
            spans[place] = Span(place.part, note=f"the header {place.header} is missing")
        else:
            spans[place] = Span(place.part, last=len(names))
    return "\n".join(line.replace("\n", "\\n") for line in lines), spans


def _add_request(shown: Exhibit, reply: Reply, places: list[Place]) -> dict[Place, Span]:
    if not (request := reply.exchange.request):
        return {}
    in_body = [place for place in places if request.body and not place.header]
    in_head = [place for place in places if place not in in_body]
    shown.request, spans = _head(f"{request.method} {request.url[:LONGEST_URL]}", request.headers or {}, in_head)
    shown.curl = curl.command(reply.exchange)
    if request.body:
        shown.request += "\n\n"
        body, body_spans = _listed(request.body, in_body, shown.request.count("\n"))
        shown.request += body
        spans |= body_spans
        if curl.needs_file(request.body):
            shown.long_request = request.body
    return spans


def _add_frames(shown: Exhibit, stream: Stream, places: list[Place]) -> dict[Place, Span]:
    """The data of each frame that has a row: indented if it is marked, and else as it came."""
    spans: dict[Place, Span] = {}
    for number in (row.number for row in shown.rows if row.part == "frame"):
        data = stream.frames[number - 1].event.data
        if own := [place for place in places if place.number == number]:
            shown.frames[number], frame_spans = _listed(data, own)
            spans |= frame_spans
        else:
            shown.frames[number] = cut(data, streams.FRAME_SHOWN)
    return spans
