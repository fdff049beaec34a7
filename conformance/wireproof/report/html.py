"""report.html: one offline file. Jinja escapes everything, and a CSP allows only our own script."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from wireproof.report.notes import notes_of, translation_table, verdicts_of_parts
from wireproof.report.result import Exhibit, Report
from wireproof.report.text import block
from wireproof.wire.values import parse_json, preview

TEMPLATES = Path(__file__).parent / "templates"
Lines = list[tuple[str, bool]]  # each with whether it is the faulty place


def _json_lines(
    value: Any, pointer: str = "", key: str = "", depth: int = 0, comma: str = ""
) -> Iterator[tuple[str, str]]:
    """Indented JSON, each line with its pointer."""
    indent = "  " * depth
    if not (isinstance(value, dict | list) and value and depth < 12):
        yield f"{indent}{key}{preview(value, 2000)}{comma}", pointer
        return
    brackets = "{}" if isinstance(value, dict) else "[]"
    yield f"{indent}{key}{brackets[0]}", pointer
    for count, (name, item) in enumerate(value.items() if isinstance(value, dict) else enumerate(value), 1):
        label = f"{preview(name)}: " if isinstance(value, dict) else ""
        yield from _json_lines(item, f"{pointer}/{name}", label, depth + 1, "," * (count < len(value)))
    yield f"{indent}{brackets[1]}{comma}", "\0"


def _marked(text: str, pointer: str | None) -> Lines:
    """A body with the place marked, or its nearest parent if the field is missing."""
    value, malformed = parse_json(text)
    if malformed or not pointer or text.count("[") + text.count("{") > 400:
        return [(text, pointer is not None)]
    lines = list(_json_lines(value))
    nearest = max((at for _, at in lines if f"{pointer}/".startswith(f"{at}/")), key=len)
    return [(line, at == nearest) for line, at in lines]


def response_lines(exhibit: Exhibit, at: str) -> Lines:
    header = at.removeprefix("header ") + ":" if at.startswith("header ") else "status " if at == "status" else None
    lines = [(line, bool(header and line.startswith(header))) for line in exhibit.head.split("\n")]
    if header and not any(marked for _, marked in lines):
        lines.append((f"({header[:-1]} is missing)", True))
    lines.append(("", False))
    place = re.fullmatch(r"frame (\d+) ?(.*)", at)
    previous = 0
    for number, data in exhibit.frames.items():
        if number > previous + 1:
            lines.append((f"⋯ {number - previous - 1} more frames", False))
        first, *rest = _marked(data, place[2] if place and int(place[1]) == number else None)
        lines += [(f"data: {first[0]}", first[1]), *rest]
        previous = number
    if not exhibit.frames:
        lines += _marked(exhibit.body, at if at.startswith("/") else "" if at == "body" else None)
    if at.startswith("end of"):
        lines.append((f"(the body ends here: {exhibit.ending})", True))
    return lines


def positions(exhibit: Exhibit) -> list[tuple[str, float]]:
    """Each mark of a timeline with its place from 0 to 100: by time, or by order if no time was recorded."""
    marks = exhibit.timeline
    places = [index + 1.0 if mark.seconds is None else mark.seconds for index, mark in enumerate(marks)]
    spread = [99.3 * place / (max(places) or 1) for place in places]
    for index in reversed(range(len(spread) - 1)):  # the closing frames often arrive together
        if marks[index + 1].kind not in ("text", "reasoning", "tool", "other", "ping"):
            spread[index] = min(spread[index], spread[index + 1] - 0.9)
        spread[index] = max(min(spread[index], spread[index + 1]), 0)
    return [(mark.kind, round(place, 1)) for mark, place in zip(marks, spread, strict=True)]


def _inert(value: Any) -> Any:
    return block(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def render(report: Report) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script, style = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.js", "report.css"))
    subjects: dict[str, Counter[str]] = {}
    for rule in report.rules:
        subjects.setdefault(rule.id.partition(".")[0], Counter())[rule.status] += 1
    return environment.get_template("report.html").render(
        report=report,
        subjects=subjects,
        notes=notes_of(report),
        translations=translation_table(report),
        verdicts=verdicts_of_parts(report),
        script=Markup(script),
        style=Markup(style),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        response_lines=response_lines,
        positions=positions,
    )
