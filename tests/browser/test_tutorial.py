"""The tutorial's steps, as the script that takes its pictures performs them."""

import json
import re
from collections import Counter

from scripts import screenshots
from tests.support.texts import needs_parser

TUTORIAL = (screenshots.DOCS / "tutorial.md").read_text()


@needs_parser
def test_the_tutorial_leads_to_the_dataset_report_and_pictures_that_it_shows(site, new_page, tmp_path):
    pictures = tmp_path / "docs"
    pictures.mkdir()
    screenshots.follow_tutorial(site, new_page, pictures)

    [dataset], [report] = site.folder.glob("*.json"), site.folder.glob("*.md")
    rows = json.loads(dataset.read_text())
    labels = ("required argument", "optional argument", "condition", "independent")
    assert Counter(row["label"] for row in rows) == dict.fromkeys(labels, 2)
    assert "| Annotation | 7 |" in report.read_text()
    assert "| Adjudication | 1 |" in report.read_text()
    made = {path.relative_to(pictures).as_posix() for path in pictures.rglob("*.png")}
    assert made == set(re.findall(r"!\[.*\]\((.*)\)", TUTORIAL))


def test_the_script_uses_every_control_that_the_tutorial_names():
    script = (screenshots.ROOT / "scripts/screenshots.py").read_text()
    names = re.findall(r"\*\*(.+?)\*\*", TUTORIAL)
    assert names
    assert [name for name in names if f'"{name}"' not in script] == []
