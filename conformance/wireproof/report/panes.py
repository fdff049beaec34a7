"""An exhibit laid out for a page, whole or as an excerpt, with one finding's place marked."""

from dataclasses import dataclass, field
from typing import NamedTuple

from wireproof.report.result import Exhibit, Mark, Row, Span
from wireproof.report.streams import NEIGHBOURS

LINES_AROUND = 4  # of a mark, in an excerpt
MOST_MARKED = 14  # lines, in an excerpt
LAST_ROWS = 3
WIDEST = 99.3  # percent of a timeline, which leaves room for the last tick
CLOSING_GAP = 0.9  # percent
_OUTPUT = ("text", "reasoning", "tool", "other", "ping")


class Passage(NamedTuple):
    """Text in three parts. Nothing is marked if `marked` is None."""

    before: str
    marked: str | None = None
    after: str = ""
    note: str = ""


class RowView(NamedTuple):
    row: Row
    data: Passage
    is_marked: bool


@dataclass
class Pane:
    title: str
    exhibit: Exhibit
    passages: list[Passage] = field(default_factory=list)
    rows: list[RowView] = field(default_factory=list)
    text: Passage | None = None  # what the frames add up to
    ending: Passage | None = None


def whole(shown: Exhibit, span: Span | None) -> list[Pane]:
    """The request and the response."""
    request = Pane("Request", shown, [_passage(shown.request or "It was not recorded.", _in(span, "request"))])
    response = Pane("Response", shown, [_passage(shown.head, _in(span, "head"))])
    if shown.body or _in(span, "body"):
        response.passages.append(_passage(shown.body, _in(span, "body")))
    response.rows = [_row_view(shown, row, span) for row in shown.rows]
    if shown.text or _in(span, "text"):
        response.text = _text(shown, span)
    if shown.rows or shown.ending != "complete" or _in(span, "end"):
        response.ending = _ending(shown, span)
    return [request, response]


def excerpt(shown: Exhibit, span: Span) -> Pane:
    """The marked place with what is just before and after it."""
    texts = {"request": shown.request or "It was not recorded.", "head": shown.head, "body": shown.body}
    if span.part in texts:
        title = "Request" if span.part == "request" else "Response"
        return Pane(title, shown, [_shortened(_passage(texts[span.part], span))])
    pane = Pane("Stream" if shown.rows else "Response", shown)
    if span.part == "text":
        pane.text = _text(shown, span)
    elif span.part == "end":
        pane.rows = [_row_view(shown, row, span) for row in shown.rows[-LAST_ROWS:]]
        pane.passages = [] if shown.rows else [Passage(_last_lines(shown.body or shown.head))]
        pane.ending = _ending(shown, span)
    else:
        position = next((position for position, row in enumerate(shown.rows) if _is_on(row, span)), 0)
        near = shown.rows[max(position - NEIGHBOURS, 0) : position + NEIGHBOURS + 1]
        views = (_row_view(shown, row, span) for row in near)
        pane.rows = [view._replace(data=_shortened(view.data)) for view in views]
    return pane


def _in(span: Span | None, part: str) -> Span | None:
    return span if span and span.part == part else None


def _is_on(row: Row, span: Span | None) -> bool:
    return span is not None and (span.part, span.number) == (row.part, row.number)


def _passage(text: str, span: Span | None) -> Passage:
    if span is None:
        return Passage(text)
    lines = text.split("\n")
    parts = (lines[: span.first], lines[span.first : span.last + 1], lines[span.last + 1 :])
    before, marked, after = ("\n".join(part) for part in parts)
    return Passage(before, marked if marked.strip() else "(blank)", after, span.note)


def _shortened(passage: Passage) -> Passage:
    if passage.marked is None:
        return passage
    marked, after = passage.marked, _first_lines(passage.after, LINES_AROUND)
    if marked.count("\n") >= MOST_MARKED:
        marked, after = _first_lines(marked, MOST_MARKED), ""
    return Passage(_last_lines(passage.before), marked, after, passage.note)


def _first_lines(text: str, count: int) -> str:
    lines = text.split("\n")
    return text if len(lines) <= count + 1 else "\n".join([*lines[:count], "…"])


def _last_lines(text: str) -> str:
    lines = text.split("\n")
    return text if len(lines) <= LINES_AROUND + 1 else "\n".join(["…", *lines[-LINES_AROUND:]])


def _row_view(shown: Exhibit, row: Row, span: Span | None) -> RowView:
    data = shown.frames[row.number] if row.part == "frame" else row.gist
    is_marked = _is_on(row, span)
    return RowView(row, _passage(data, span if is_marked else None), is_marked)


def _text(shown: Exhibit, span: Span | None) -> Passage:
    return Passage("", shown.text or "(no text)") if _in(span, "text") else Passage(shown.text)


def _ending(shown: Exhibit, span: Span | None) -> Passage:
    words = f"The body ends here: {shown.ending}"
    return Passage("", words) if _in(span, "end") else Passage(words)


def ticks(marks: list[Mark]) -> list[tuple[str, float]]:
    """Each kind with its place from 0 to 100: by time, or by order if no time was recorded."""
    places = [index + 1.0 if mark.seconds is None else mark.seconds for index, mark in enumerate(marks)]
    last = max(places, default=0) or 1
    spread = [WIDEST * place / last for place in places]
    for index in reversed(range(len(spread) - 1)):  # the closing frames often arrive together
        gap = 0 if marks[index + 1].kind in _OUTPUT else CLOSING_GAP
        spread[index] = max(min(spread[index], spread[index + 1] - gap), 0)
    return list(dict.fromkeys((mark.kind, round(place, 1)) for mark, place in zip(marks, spread, strict=True)))
