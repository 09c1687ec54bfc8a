"""From a key to the frame that shows its effect, in Chromium, on a sentence of 200 words with 30 spans.

python -m benchmarks.marking_keys
"""

import json
import secrets
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks import harness
from tests.support.services import program

# A message that is posted in a frame's callback arrives once that frame is laid out and painted.
WATCH = """() => {
  window.delays = [];
  addEventListener("keydown", (event) => requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = () => delays.push(performance.now() - event.timeStamp);
    channel.port2.postMessage(0);
  }), true);
}"""
ONE_SPAN = ["ArrowRight"] * 4 + ["Shift+ArrowRight"] * 2
TIMED = ["ArrowLeft", "Shift+ArrowLeft", "3", "Delete", "Control+z", "Control+z", "Control+z"] * 10


def main() -> None:
    with harness.scratch("sqlite") as (folder, _), harness.running_site(folder / "site", None) as (site, _):
        (table := folder / "long.csv").write_text("text\n[fell] " + " ".join(f"word{n}" for n in range(199)))
        site.call("import", "long", str(table), "--protocol", "arguments").check_returncode()
        link = json.loads(site.call("invite", "long", "timer", "--json").stdout)["link"]
        password = secrets.token_hex(8)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=program("chromium-headless-shell", "chromium")
            )
            page = browser.new_page()
            page.goto(link)
            for field in page.locator("[type=password]").all():
                field.fill(password)
            page.locator("form .primary").click()
            page.goto(f"http://127.0.0.1:{site.port}/studies/long/work/")
            page.wait_for_selector(".work[aria-busy=false] #item")
            for number in range(30):
                for key in [*ONE_SPAN, str(number % 4 + 1)]:
                    page.keyboard.press(key)
            assert page.locator(".bar", has=page.locator("button")).count() >= 30
            page.evaluate(WATCH)
            for key in TIMED:
                page.keyboard.press(key)
                page.wait_for_timeout(80)
            delays = page.evaluate("delays")
    harness.report("key to frame", keys=len(delays), median_ms=median(delays), most_ms=max(delays))


if __name__ == "__main__":
    main()
