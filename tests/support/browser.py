"""The Chromium found on PATH, driven by Playwright."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from playwright.sync_api import expect, sync_playwright

from tests.support.services import program
from tests.support.studies import signed_in

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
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
