"""The manual's script, as it stands there, against a real server."""

import re
import subprocess
import sys

import httpx
import pytest

from tests.shared import ROOT

[SCRIPT] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/scripting.md").read_text())


def annotate(site, link):
    """As someone who opens their link, and marks the second word of every sentence."""
    with httpx.Client(base_url=site.url, follow_redirects=True) as browser:
        browser.get(link)
        account = {"username": link.split("/")[-2][:12]}
        browser.post(link, data=account | {"csrfmiddlewaretoken": browser.cookies["vendler_csrf"]})
        browser.headers["X-CSRFToken"] = browser.cookies["vendler_csrf"]
        lease = browser.post("/api/v1/studies/events-in-the-news/next/").json()
        while lease:
            given = {"answers": {"events": [{"label": "EVENT", "tokens": [1]}]}}
            lease = browser.post(f"/api/v1/leases/{lease['lease']}/answer/", json=given).json()["next"]


@pytest.mark.one_database
def test_the_script_goes_from_a_folder_of_text_to_a_dataset(site):
    assert len(SCRIPT.splitlines()) < 25
    (site.folder / "articles").mkdir()
    for day in range(3):
        (site.folder / f"articles/{day}.txt").write_text(f"It rained on day {day}. We left.")
    env = site.env | {
        "VENDLER_URL": site.url,
        "VENDLER_TOKEN": site.run("account", "lead", "--token")["token"],
    }
    site.serve()
    checked = f"{SCRIPT}\nimport sys\nassert 'django' not in sys.modules"
    command = [sys.executable, "-c", checked]
    script = subprocess.Popen(
        command, env=env, cwd=site.folder, stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    site.processes.append(script)
    assert script.stdout.readline() == "6 items\n"
    for _ in range(2):
        annotate(site, script.stdout.readline().split()[-1])
    assert re.search(r"events +spans +1.0", script.stdout.read())
    assert script.wait() == 0
    dataset = site.folder / "events-in-the-news"
    rows = [line for split in dataset.glob("*.jsonl") for line in split.read_text().splitlines()]
    assert len(rows) == 6
    assert '"articles/0"' in "".join(rows)
    assert "Events in the news" in (dataset / "README.md").read_text()
