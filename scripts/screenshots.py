"""Follow docs/tutorial.md in Chromium, on a scratch site, and remake the pictures in docs/.

python -m scripts.screenshots    in the checkout, with the environment of `scripts/run.py setup`
"""

import io
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

from tests.shared import ROOT
from tests.support.site import Site

DOCS = ROOT / "docs"
# The reader's keys, by Event 1's predicate.
KEYS = {
    "promised": ["1"],
    "admitted": ["1"],
    "lowered": ["2"],
    "closed": ["2"],
    "leave": ["3"],
    "rot": ["3"],
    "thanked": ["4", "Enter"],
    "crossed": ["4", "Enter"],
}
SECOND_KEYS = KEYS | {"closed": ["4", "Enter"]}
WINDOW = {"width": 1040, "height": 760}
SHARPNESS = 1.5
READY = ".work[aria-busy=false]"


def follow_tutorial(site: Site, new_page: Callable[..., Page], folder: Path) -> None:
    """Each page is a browser window with cookies of its own. `folder` stands for docs/."""
    (folder / "tutorial").mkdir(exist_ok=True)
    site.serve()
    manager, second, expert = (new_page(viewport=WINDOW, device_scale_factor=SHARPNESS) for _ in range(3))
    manager.goto(site.run("account", "me")["link"])
    click(manager, "Continue")
    create_study(manager, folder)
    go(manager, "Annotate")
    annotate(manager, KEYS, folder)
    manager.get_by_role("banner").get_by_role("link", name="Tutorial").click()
    join(manager, second, "second", "Annotator")
    annotate(second, SECOND_KEYS, folder)
    read_agreement(manager, folder)
    settle_tie(manager, expert, folder)
    export(manager, site.folder, folder)


def create_study(page: Page, folder: Path) -> None:
    click(page, "New study")
    page.get_by_label("Title").fill("Tutorial")
    page.get_by_label("Files", exact=True).set_input_files(DOCS / "tutorial/harbour.txt")
    page.get_by_label("Parser").select_option("en_core_web_sm")
    page.get_by_label("Judgements per item").fill("2")
    photograph(page.locator("form.new-study"), folder / "tutorial/new-study.png")
    click(page, "Create study")
    expect(page.get_by_role("button", name="Add to the study")).to_be_visible(timeout=90_000)
    photograph(page.get_by_role("region", name="Preview"), folder / "tutorial/preview.png")
    click(page, "Add to the study")
    expect(page.get_by_text("Added 8 items")).to_be_visible()


def join(manager: Page, newcomer: Page, name: str, role: str) -> None:
    go(manager, "Members")
    manager.get_by_label("Names").fill(name)
    manager.get_by_label("Role", exact=True).select_option(label=role)
    click(manager, "Make links")
    newcomer.goto(manager.locator("[data-link]").inner_text())
    click(newcomer, "Join the study")


def annotate(page: Page, keys: dict[str, list[str]], folder: Path) -> None:
    for _ in keys:
        predicate = page.locator(f"{READY} #sentence .mark-1").inner_text()
        for key in keys[predicate]:
            if (predicate, key) == ("thanked", "Enter") and keys is KEYS:
                photograph(page.locator("#questions"), folder / "annotating.png")
            press(page, key)
    expect(page.get_by_text("All done for now")).to_be_visible()


def read_agreement(page: Page, folder: Path) -> None:
    go(page, "Agreement")
    expect(page.locator(".alphas")).to_contain_text("0.842")
    photograph(page.locator("section.card").nth(1), folder / "tutorial/agreement.png")


def settle_tie(manager: Page, expert: Page, folder: Path) -> None:
    join(manager, expert, "expert", "Expert")
    go(manager, "Overview")
    click(manager, "See the items whose judgements are tied")
    click(manager, "Send the study’s ties to the expert")
    expect(manager.get_by_text("1 item sent")).to_be_visible()

    expert.reload()
    expect(expert.locator(f"{READY} #level")).to_have_text("Adjudication")
    expert.keyboard.press("2")
    dialog = expert.get_by_role("dialog")
    expect(dialog).to_contain_text("Which answer is right?")
    expert.keyboard.press("e")
    expert.keyboard.type("A reason is an optional argument.")
    photograph(dialog, folder / "tutorial/ruling.png")
    expert.keyboard.press("Enter")
    expect(expert.get_by_text("Your ruling is saved")).to_be_visible()


def export(page: Page, downloads: Path, folder: Path) -> None:
    go(page, "Export")
    page.get_by_label("EDeR JSON").check()
    page.get_by_role("button", name="Export").click()
    for name in ("Download", "Quality report"):
        with page.expect_download() as download:
            page.locator("section").get_by_role("link", name=name).click()
        download.value.save_as(downloads / download.value.suggested_filename)
    photograph(page.locator("section.card"), folder / "tutorial/export.png")
    click(page, "Read the quality report")
    photograph(page.locator("article table").nth(1), folder / "tutorial/report.png")


def click(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name)).click()


def go(page: Page, name: str) -> None:
    page.get_by_role("navigation", name="Study").get_by_role("link", name=name).click()


def press(page: Page, key: str) -> None:
    page.keyboard.press(key)
    page.wait_for_selector(READY)


def photograph(lowest: Locator, path: Path) -> None:
    """The page from its top to just below `lowest`, in few colours so that the file is small."""
    lowest.wait_for()
    bottom = lowest.evaluate("element => element.getBoundingClientRect().bottom + scrollY")
    clip = {"x": 0, "y": 0, "width": WINDOW["width"], "height": bottom + 12}
    shot = lowest.page.screenshot(full_page=True, clip=clip, animations="disabled")
    picture = Image.open(io.BytesIO(shot)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path, optimize=True)


def main() -> None:
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        sys.exit("Install Chromium first: it takes the pictures.")
    expect.set_options(timeout=30_000)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        site = Site(Path(scratch), VENDLER_URL="")
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[only_loopback])
        try:
            follow_tutorial(site, browser.new_page, DOCS)
        finally:
            site.stop()


if __name__ == "__main__":
    main()
