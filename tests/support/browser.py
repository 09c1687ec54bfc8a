"""The Chromium found on PATH, driven by Playwright."""

import math
import time
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from playwright.sync_api import expect, sync_playwright

from annotation.models import Judgement
from tests.support.services import program, wait_for
from tests.support.studies import signed_in

expect.set_options(timeout=30_000)

WORK = "/studies/study/work/"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="session")
def chromium():
    # The shell is the same engine without the browser's own window, which costs over a second a page.
    path = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        # Nothing but loopback resolves.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=path, args=[rules, "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """Makes pages, each with cookies of its own. A script error or a blocked resource fails the test."""
    contexts, faults = [], []

    def make(**options):
        contexts.append(chromium.new_context(**{"viewport": {"width": 1366, "height": 768}, **options}))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def visit(live_server, new_page):
    """`visit(member, path)` opens a page of the in-process server, signed in as that member."""

    def open_page(member, path, **options):
        page = new_page(base_url=live_server.url, **options)
        name = settings.SESSION_COOKIE_NAME
        page.context.add_cookies(
            [{"name": name, "value": signed_in(member).cookies[name].value, "url": live_server.url}]
        )
        page.goto(path)
        return page

    return open_page


@pytest.fixture
def at_work(visit):
    """`at_work(member)` opens the annotator's page, and waits for its first item."""

    def ready(member, **options):
        page = visit(member, f"/studies/{member.study.slug}/work/", **options)
        shown_lease(page)
        return page

    return ready


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert not [(v["id"], [node["html"][:150] for node in v["nodes"][:3]]) for v in serious]


def shown_lease(page):
    """The id of the lease on the annotator's page, once the page takes keys."""
    expect(page.locator(".work[aria-busy=false] #item")).to_be_visible()
    return int(page.locator("#item").get_attribute("data-lease"))


def press(page, *keys):
    """Press each key once the annotator's page is ready for it."""
    for key in keys:
        page.wait_for_selector(".work:not([aria-busy=true])")
        page.keyboard.press(key)
    page.wait_for_selector(".work:not([aria-busy=true])")


def stored(field="answers"):
    """Of the current judgements, oldest first."""
    return list(Judgement.objects.filter(standing="current").order_by("pk").values_list(field, flat=True))


def reload(page):
    page.reload()
    return shown_lease(page)


@contextmanager
def slow(page, pattern):
    """A slow network: the next request that matches gets through only when the block ends."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)
    yield
    wait_for(lambda: page.evaluate("true") and held)[0].continue_()


def double_click(page, target):
    """Click or tap twice, 150 ms apart, with the page quick enough to have changed in between.

    The events carry their own times, so that a busy machine cannot stretch the gap.
    """
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    if math.dist(point.values(), getattr(page, "clicked_at", (-99, -99))) < 50:
        page.wait_for_timeout(550)  # Or the first half would be the second of the click before.
    page.clicked_at = tuple(point.values())
    touch, devtools = page.evaluate("navigator.maxTouchPoints"), page.context.new_cdp_session(page)
    start = time.time()
    for count, moment in ((1, start), (2, start + 0.15)):
        page.wait_for_timeout(max(moment - time.time(), 0) * 1000)
        if touch:
            wobbled = {**point, "x": point["x"] + 5 * count}
            for kind, points in (("touchStart", [wobbled]), ("touchEnd", [])):
                event = {"type": kind, "touchPoints": points, "timestamp": moment}
                devtools.send("Input.dispatchTouchEvent", event)
        else:
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "button": "left", "clickCount": count, "timestamp": moment}
                devtools.send("Input.dispatchMouseEvent", event | point)
        page.evaluate("new Promise(requestAnimationFrame)")
        page.wait_for_selector(".work:not([aria-busy=true]), dialog[open]")
    devtools.detach()
