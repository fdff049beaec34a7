"""Reads a stored report.json, of this release or an earlier one."""

from pathlib import Path

import msgspec

from wireproof import documents
from wireproof.errors import InputError
from wireproof.protocols import DEFAULT
from wireproof.report.result import FIRST_LAYOUT, ProtocolResult, Report, RequestKind, Row, Sighting


def read_report(folder: Path) -> Report:
    path = folder if folder.is_file() else folder / "report.json"
    try:
        report = msgspec.json.decode(documents.read_text(path), type=Report)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: not a wireproof report: {error}") from None
    if report.run.layout == FIRST_LAYOUT:
        _fill_in_first_layout(report)
    return report


def _fill_in_first_layout(report: Report) -> None:
    """Such a report says on which model and case a rule failed, but not what identifies each finding."""
    report.protocols = [ProtocolResult(DEFAULT.name, report.verdict, report.exchanges)]
    for rule in report.rules:
        rule.sightings = [Sighting(request=RequestKind(model, case), place="", kind="") for model, case in rule.where]
    for shown in report.exhibits:
        shown.rows = [Row(part="frame", number=number, kinds=[], gist=data) for number, data in shown.frames.items()]
