"""Reading a written page as a browser without scripts would."""

import re
from html import unescape
from pathlib import Path


def read_page(folder="out"):
    return Path(folder, "report.html").read_text(encoding="utf-8")


def text_of(markup):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", markup)).split())


def part_of(page, anchor, until):
    """The markup from the element with this id up to the next `until`."""
    start = page.rindex("<", 0, page.index(f'id="{anchor}"'))
    return page[start : page.index(until, start + 1)]


def first_screen(page):
    """The text from the headline to the first section below the overview."""
    return text_of(re.search(r'<header class="hero.*?(?=<section id=)', page, re.DOTALL)[0])


def excerpts(page, anchor):
    """The markup of each side of a finding."""
    return re.findall(r"<figure>.*?</figure>", part_of(page, anchor, '<details class="whole"'), re.DOTALL)


def marked(markup):
    [mark] = re.findall(r"<mark>(.*?)</mark>", markup, re.DOTALL)
    return text_of(mark)


def assert_places_are_marked(report):
    """The first finding of each broken rule has its place marked, on both sides if it compares two."""
    page = read_page()
    for rule in report.with_status("fail", "warn"):
        finding, sides = rule.findings[0], excerpts(page, f"{rule.name}/1")
        is_upstream = finding.at.startswith("upstream")
        assert len(sides) == (2 if finding.other_source or is_upstream else 1)
        assert all(map(marked, sides))
        side = sides[-1] if is_upstream else sides[0]
        if not (is_upstream and _is_narrowed(side, finding.actual)):
            _assert_is_marked(finding.at, side)


def _is_narrowed(side, actual):
    """Whether the mark is on the one value, within a part of a request, that the finding quotes."""
    quoted = re.search(r'"([^"…]{4,})', actual)
    return quoted and text_of(quoted[1]) in marked(side)


def _assert_is_marked(at, side):
    mark = marked(side)
    if frame := re.match(r"frame \d+", at):
        assert text_of(side.partition('class="marked" open>')[2]).startswith(f"{frame[0]} ")
    if header := re.search(r"header (\S+)", at):
        assert mark.startswith(f"{header[1]}: ") or mark.endswith(f"{header[1]} is missing")
    elif field := re.search(r"/([A-Za-z_]\w*)$", at):
        assert mark.startswith(f'"{field[1]}": ') or mark.endswith(f"{field[1]} is missing")
    elif at == "status":
        assert mark.startswith("status ")
    elif at.startswith("end of"):
        assert mark.startswith("The body ends here")
