"""The annotator's main path in the Firefox found on PATH. Playwright drives only its own build of it."""

import pytest
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By

from annotation.models import Flag
from tests.support.browser import WORK, stored
from tests.support.services import free_port, program, wait_for
from tests.support.studies import OPTIONAL, REQUIRED, signed_in

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def firefox(monkeypatch):
    monkeypatch.setenv("SE_OFFLINE", "true")
    options = FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    # Every name resolves to loopback, and any other address goes to a proxy there that does not exist.
    for name, value in {
        "network.dns.forceResolve": "127.0.0.1",
        "network.trr.mode": 5,
        "network.proxy.type": 1,
        "network.proxy.socks": "127.0.0.1",
        "network.proxy.socks_port": free_port(),
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
    }.items():
        options.set_preference(name, value)
    with Firefox(options, FirefoxService(program("geckodriver"))) as driver:
        yield driver


def test_items_are_answered_cut_flagged_and_changed_in_firefox(firefox, live_server, annotator, settings):
    def find(selector):
        return wait_for(lambda: firefox.find_elements(By.CSS_SELECTOR, selector), what=selector)[0]

    def press(*keys):
        for key in keys:
            find(".work[aria-busy=false]")
            ActionChains(firefox).send_keys(key).perform()
        find(".work[aria-busy=false]")

    def double_click(selector):
        ActionChains(firefox, duration=0).move_to_element(find(selector)).pause(0.55).double_click().perform()

    firefox.get(f"{live_server.url}/health/")
    name = settings.SESSION_COOKIE_NAME
    firefox.add_cookie({"name": name, "value": signed_in(annotator).cookies[name].value})
    firefox.get(live_server.url + WORK)

    press("1", "4")
    double_click(".tokens [data-index='0']")
    double_click("#tools [aria-keyshortcuts=g]")
    find("dialog[open]")
    press(Keys.ESCAPE, Keys.END, Keys.SPACE, Keys.ENTER)
    cut = {"relation": "independent", "revision": [1, 5, 6]}
    assert stored() == [REQUIRED, cut]

    press("u", "u")
    ActionChains(firefox).send_keys("fThe span").perform()
    firefox.refresh()
    press()
    ActionChains(firefox).send_keys("f is off.", Keys.ENTER).perform()
    press()
    double_click("#questions [aria-keyshortcuts='2']")
    wait_for(lambda: "Saved" in find("#status").text)
    press()
    assert (stored(), Flag.objects.get().comment) == ([cut, OPTIONAL], "The span is off.")
    assert find("#progress").text == "2 answered · 1 left"
