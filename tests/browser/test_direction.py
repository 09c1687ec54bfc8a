import pytest

from annotation.actions.imports import ImportOptions, import_files
from tests.support.browser import press
from tests.support.studies import add_member

pytestmark = pytest.mark.django_db(transaction=True)


def directions(page, selector):
    page.wait_for_selector(selector)
    return set(page.locator(selector).evaluate_all("all => all.map(one => getComputedStyle(one).direction)"))


@pytest.mark.parametrize(
    ("text", "direction"),
    [("IBM [הודיעה] שהמפעל החדש [נפתח] אתמול.", "rtl"), ("שלום [means] that the talks [began].", "ltr")],
    ids=["Hebrew after Latin", "Latin after Hebrew"],
)
def test_an_item_runs_the_way_of_most_of_its_letters_wherever_it_is_shown(at_work, tmp_path, text, direction):
    (tmp_path / "items.csv").write_text(f"text\n{text}\n", encoding="utf-8")
    study = import_files("study", [tmp_path / "items.csv"], ImportOptions("eder")).study
    page = at_work(add_member(study, "manager"))
    press(page, "4")
    assert directions(page, ".words, .tokens, bdi") == {direction}
    press(page, "Home", {"rtl": "ArrowLeft", "ltr": "ArrowRight"}[direction])
    assert page.locator(".tokens .cursor").get_attribute("data-index") == "2"
    press(page, "Enter")
    page.keyboard.press("h")
    assert directions(page, ".history .words") == {direction}
    for path in ("items/", f"items/{study.items.get().pk}/"):
        page.goto(f"/studies/study/{path}")
        assert directions(page, "main .words, main span[dir]") == {direction}
