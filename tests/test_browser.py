"""report.html in real Chromium (`tox -e browser`)."""

import asyncio
import shutil
from pathlib import Path

import pytest

import samples
from conftest import demo, wireproof
from test_reports import HOSTILE

pytestmark = pytest.mark.browser


@pytest.fixture
def open_report():
    sync_api = pytest.importorskip("playwright.sync_api")
    stack, problems = [], []

    def opened(**options):
        stack.append(driver := sync_api.sync_playwright().start())
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(**options)
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.on("console", lambda message: problems.append(message.text))
        page.on("dialog", lambda dialog: problems.append(dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
        page.goto(Path("out/report.html").resolve().as_uri())
        return page

    yield opened
    stack.pop().stop()
    assert problems == []


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 375)])
def test_it_works_by_keyboard_in_either_scheme_and_on_a_phone(open_report, scheme, width):
    asyncio.run(demo("pings", "wrong-total", "created-changes", gateway={"per_token": 0.003}))
    page = open_report(color_scheme=scheme, viewport={"width": width, "height": 800})
    assert page.inner_text("h1") == "Nonconformant"
    assert page.locator(".rule").first.get_attribute("id") == "usage.total-is-sum"
    page.locator(".finding summary").first.press("Enter")
    assert "total_tokens" in page.locator("mark").first.inner_text()
    page.locator(".curl button").first.press("Enter")
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()").startswith("curl ")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.locator("[data-subject=chunks]").press("Enter")
    page.locator("input[value=pass]").press("Space")
    assert page.locator(".rule:visible").evaluate_all("rules => rules.map(rule => rule.id)") == ["chunks.steady"]
    assert all(page.locator(f".timeline .{kind}").count() for kind in ("text", "ping", "receipt", "done"))


def test_a_gateways_markup_is_shown_as_text(open_report):
    Path("log.jsonl").write_text(samples.jsonl(samples.line(HOSTILE, 500)))
    wireproof("replay", "log.jsonl", "--profile", "openai", "--out", "out")
    assert "<script>alert(1)</script>" in open_report().locator(".finding").first.inner_text()
