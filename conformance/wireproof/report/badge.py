"""badge.svg. Only a full live run that conforms is green."""

from html import escape

from wireproof.report.result import FULL_RUN, Report
from wireproof.report.text import line

GREY = "#57606a"
COLOURS = {"conformant": "#1a7f37", "nonconformant": "#cf222e", "incomplete": "#9a6700"}
CHARACTER_WIDTH, PADDING = 6.4, 14  # pixels


def _qualifier(report: Report) -> str:
    if report.scope not in (FULL_RUN, "incomplete run"):
        return report.scope
    return "rules dropped or lowered" if report.run.weakened else ""


def render(report: Report) -> str:
    label = line(f"wireproof {report.run.profile}")
    qualifier = _qualifier(report)
    value = f"{report.verdict} ({qualifier})" if qualifier else report.verdict
    colour = GREY if qualifier and report.verdict == "conformant" else COLOURS[report.verdict]
    left, right = (round(CHARACTER_WIDTH * len(text)) + PADDING for text in (label, value))
    label = escape(label)
    return f"""<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img">
<title>{label}: {value}</title>
<rect width="{left + right}" height="20" rx="3" fill="{colour}"/>
<path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#24292f"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
<text x="{left / 2}" y="14">{label}</text><text x="{left + right / 2}" y="14">{value}</text>
</g>
</svg>
"""
