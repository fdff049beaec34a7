"""The pages in real Chromium (`tox -e browser`)."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import samples
from conftest import demo, wireproof
from replaying import replayed
from test_pages import replay_of_files
from test_reports import HOSTILE

pytestmark = pytest.mark.browser
FAULTS = ("pings", "wrong-total", "no-done", "go-duration", "created-changes", "estimated-usage")
SCREEN = {"width": 1280, "height": 720}


@pytest.fixture(scope="module")
def sync_api():
    return pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def expect(sync_api):
    return sync_api.expect


@pytest.fixture(scope="module")
def browser(sync_api):
    with sync_api.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


def run_demo(*faults, **settings):
    """In a thread of its own, since Playwright runs an event loop in this one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, demo(*faults, **settings)).result()


@pytest.fixture(scope="module")
def red_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("red")
    run_demo(*FAULTS, out=str(folder), gateway={"per_token": 0.003})
    return folder / "report.html"


@pytest.fixture
def open_page(browser):
    """Opens a file. The test fails if the page logs an error, opens a dialog or asks the network for anything."""
    pages, problems = [], []

    def opened(path="out/report.html", address="", **options):
        pages.append(page := browser.new_page(**{"viewport": SCREEN} | options))
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: problems.append(dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
        page.goto(Path(path).resolve().as_uri() + address)
        return page

    yield opened
    for page in pages:
        page.context.close()
    assert problems == []


def at(page, anchor):
    return page.locator(f'[id="{anchor}"]')


@pytest.mark.parametrize("scripts", [True, False])
def test_the_first_screen_has_the_gate_and_every_failure(open_page, red_build, expect, scripts):
    page = open_page(red_build, java_script_enabled=scripts)
    expect(page.locator("h1")).to_have_text("Gate failed: 3 must rules are broken")
    expect(page.locator(".broken li")).to_have_count(5)
    for failure in page.locator(".broken li").all():
        expect(failure).to_be_in_viewport(ratio=1)
    page.locator(".broken a", has_text="usage.total-is-sum").click()
    expect(at(page, "usage.total-is-sum/1").locator("mark").first).to_be_in_viewport()


def test_many_failures_share_the_first_screen(open_page, expect):
    faults = [f"{prefix}{name}" for prefix in ("", "responses-", "messages-") for name in ("same-id", "stray-line")]
    report = run_demo(*faults, "no-done", "wrong-total", profile="openai", protocols=("all",), level="quick")
    page = open_page()
    expect(page.locator("#broken table .chip")).to_have_count(len(report.with_status("fail", "warn")))
    expect(page.locator("#broken")).to_be_in_viewport(ratio=1)
    page.locator("#broken .chip").last.click()
    expect(page.locator("article:target")).to_be_in_viewport()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_it_works_by_keyboard_in_either_scheme_and_on_a_phone(open_page, red_build, expect, scheme, width):
    page = open_page(red_build, color_scheme=scheme, viewport={"width": width, "height": 720})
    finding = at(page, "usage.total-is-sum/1")
    page.keyboard.press("/")
    page.keyboard.type("total tokens equal")
    expect(page.locator("article:visible")).to_have_count(1)
    finding.locator(".whole > summary").press("Enter")
    expect(finding.locator(".whole mark")).to_contain_text("total_tokens")
    finding.locator(".curl summary").press("Enter")
    finding.get_by_role("button").press("Enter")
    expect(finding.get_by_role("button")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").startswith("curl ")
    page.fill("#search", "")
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("anchor", ["body.json", "stream.done", "stream.done/1", "stream.done/1/frame/3"])
def test_an_address_opens_its_item(open_page, red_build, expect, anchor):
    expect(at(open_page(red_build, f"#{anchor}"), anchor)).to_be_in_viewport()


def test_a_search_has_an_address_and_back_leaves_it(open_page, red_build, expect):
    page = open_page(red_build)
    page.fill("#search", "ends with `data: [DONE]`")
    expect(open_page(red_build, page.evaluate("location.hash")).locator("article:visible")).to_have_id("stream.done")
    page.go_back()
    expect(page.locator("h1")).to_be_visible()


def test_a_count_in_the_headline_lists_its_rules(open_page, red_build, expect):
    page = open_page(red_build)
    page.locator(".hero a.warn").click()
    expect(page.locator("#rules tr:visible code:first-child").first).to_be_visible()
    expect(page.locator("#rules tr[data-status]:visible")).to_have_count(2)


def test_pings_and_frames_without_output_have_different_colours(open_page, red_build):
    page = open_page(red_build)
    colour = "tick => getComputedStyle(tick).backgroundColor"
    colours = {page.locator(f".timeline .{kind}").first.evaluate(colour) for kind in ("ping", "other", "text")}
    assert len(colours) == 3


@pytest.mark.parametrize("scripts", [True, False])
def test_print_has_the_evidence_and_the_reasons(open_page, red_build, expect, scripts):
    page = open_page(red_build, java_script_enabled=scripts)
    page.emulate_media(media="print")
    finding = at(page, "usage.total-is-sum/1")
    assert "POST http" in finding.inner_text()
    assert "curl -sSiN" in finding.inner_text()
    assert "needs --upstream-port" in page.locator("#rules").inner_text()


def test_a_failing_file_is_found_with_the_rules_that_it_breaks(open_page, expect):
    replay_of_files(120)
    page = open_page()
    page.fill("#search", "call 99.jsonl")
    expect(page.locator(".files li:visible")).to_have_text("logs/call 99.jsonl usage.total-is-sum (1)")
    expect(page.locator("article:visible")).to_have_id("usage.total-is-sum")
    anchor = "file/logs/call%2099.jsonl"
    expect(at(open_page(address=f"#{anchor}"), anchor)).to_be_in_viewport()


def test_a_gateways_markup_is_shown_as_text(open_page, expect):
    replayed(samples.line(HOSTILE, 500), samples.line(f"data: {HOSTILE}\n\n", headers={"x-a": HOSTILE}))
    page = open_page()
    expect(page.locator("mark").first).to_contain_text("<script>alert(1)</script>")
    expect(page.locator("script")).to_have_count(1)


@pytest.mark.parametrize("command", ["diff", "matrix"])
def test_a_comparison_fits_a_phone_and_can_be_searched(open_page, red_build, expect, command):
    run_demo(level="quick")
    wireproof(command, "out", red_build.parent, "--html", "page.html")
    page = open_page("page.html", viewport={"width": 360, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.fill("#search", "total tokens equal")
    expect(page.locator("[data-status]:visible")).to_contain_text("usage.total-is-sum")
