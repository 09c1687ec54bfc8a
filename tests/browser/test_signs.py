from urllib.parse import urlsplit

from playwright.sync_api import expect

from crowd import signs
from crowd.actions import batches
from crowd.models import Attempt, Batch
from tests.support.browser import press, reload, shown_lease
from tests.support.services import wait_for

# A headless browser never hides a page, so the events of a switch to another tab and back are played.
LEAVE_AND_RETURN = """() => {
  const hide = (value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  dispatchEvent(new Event("blur")); hide(true); hide(false); dispatchEvent(new Event("focus"));
}"""


def copy(page, selector):
    page.locator(selector).select_text()
    page.keyboard.press("Control+c")


def test_from_the_setting_to_the_counts(visit, manager, live_server):
    page = visit(manager, "/studies/study/batches/new/link/")
    page.get_by_label("Items in a list").fill("2")
    page.get_by_label("Count how often").check()
    page.get_by_role("button", name="Add this to the consent text").click()
    page.get_by_role("button", name="See the cost").click()
    expect(page.get_by_text("are counted, as the consent text says")).to_be_visible()
    batch = Batch.objects.get()
    batches.launch(batch, 0, live_server.url)

    page.goto(urlsplit(batch.postings.get().url).path)
    expect(page.get_by_text(signs.SENTENCE)).to_be_visible()
    page.get_by_label("Your name").fill("Ada")
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("link", name="Start the list").click()
    shown_lease(page)
    copy(page, "#sentence")
    copy(page, "#progress")
    page.keyboard.press("Control+v")
    page.route("**/signs/", lambda route: route.abort())
    copy(page, "#sentence")
    page.evaluate(LEAVE_AND_RETURN)
    reload(page)
    page.unroute("**/signs/")
    press(page, "1", "u")
    copy(page, "#sentence")
    press(page, "2", "1")
    expect(page.get_by_role("link", name="Continue")).to_be_visible()
    wait_for(lambda: page.evaluate("!Object.keys(localStorage).some((key) => key.includes(':signs:'))"))
    counts = sorted(tuple(one.values()) for one in signs.by_item(Attempt.objects.get()).values())
    assert counts == [(0, 0, 0), (3, 1, 1)]
