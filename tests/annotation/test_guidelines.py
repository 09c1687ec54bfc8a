"""New Markdown that costs much is refused. What is stored or exported already opens as plain text."""

import io
import itertools
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation import markup
from annotation.actions.imports import import_files
from annotation.actions.studies import edit_guidelines
from annotation.errors import InputError
from annotation.models import Study
from annotation.protocols import load_protocol, parse_protocol
from annotation.protocols.loading import BUILTIN
from crowd.models import Batch
from frontend.tags import own_markdown
from qc.exports import export
from tests.crowd import paid
from tests.support.studies import api, signed_in

TABLES = ("|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "a\n" * 260 + "\n") * 6
COSTLY = {
    "tables": (TABLES, "10,000 paragraphs"),
    "emphasis": ("*a* " * 10_001, "10,000 paragraphs"),
    "address": ("[a]: /" + "x" * 20_000 + "\n\n" + "[a] " * 2000, "1,000,000 characters"),
    "title": ('[a]: / "' + "x" * 20_000 + '"\n\n' + "[a] " * 2000, "1,000,000 characters"),
    "brackets": ("[" * 100_000, "0.5 seconds"),
    "length": ("a" * 300_000, "262,144 characters"),
}
OLD = "<script>old</script> **words**\n\n" + TABLES
AS_TEXT = "&lt;script&gt;old&lt;/script&gt; **words**"


@pytest.fixture(autouse=True)
def _nothing_rendered_yet():
    markup.render.cache_clear()


@pytest.mark.parametrize("name", COSTLY)
def test_costly_guidelines_are_refused_by_the_limit_that_they_pass(study, name, monkeypatch):
    text, limit = COSTLY[name]
    # A clock that counts the parser's steps, so that the machine's speed decides nothing.
    steps = itertools.count()
    monkeypatch.setattr(markup, "thread_time", lambda: next(steps) / 100_000)
    with pytest.raises(InputError, match=f"In the guidelines, .*{limit}"):
        edit_guidelines(study, text)
    assert study.guidelines.count() == Study.objects.get().guidelines_version == 1


@pytest.mark.parametrize(
    "text", ["[" * 500, "a\n" * 500, "> a\n" * 500, "a|b\n-|-\n" + "a\n" * 500, "[a\n" + "b\n" * 500]
)
def test_the_parser_stops_as_soon_as_its_time_is_up(text, monkeypatch):
    clock = iter([0] * 20 + [1, 2])
    monkeypatch.setattr(markup, "thread_time", lambda: next(clock))
    assert "seconds" in markup.render(text).excess


def test_a_table_is_given_up_long_before_its_cells_are_all_made(monkeypatch):
    made = itertools.count()
    monkeypatch.setattr(markup, "thread_time", lambda: 0)
    monkeypatch.setattr(
        "markdown_it.token.Token.__post_init__", lambda token: setattr(token, "level", next(made))
    )
    assert markup.render(TABLES).excess
    assert 0 < next(made) < 4 * markup.MAX_ELEMENTS


def test_long_ordinary_guidelines_render_as_they_would_without_limits(monkeypatch):
    monkeypatch.setattr(markup, "thread_time", lambda: 0)
    part = load_protocol("eder").guidelines + "\n\n| A | [b][c] |\n|:-|-:|\n| 1 | 2 |\n\n[c]: /d\n\n"
    text = part * (200_000 // len(part))
    assert markup.render(text).html == own_markdown(text)
    assert '<th class="align-right"><a href="/d">b</a></th>' in markup.render(text).html


def test_a_report_may_have_a_row_for_each_of_thousands_of_people():
    assert own_markdown("|a|b|c|d|\n|-|-|-|-|\n" + "|<1>|2|3|4|\n" * 3000).count("<td>&lt;1&gt;</td>") == 3000


def test_saved_guidelines_are_shown_without_being_rendered_again(manager, monkeypatch):
    edit_guidelines(manager.study, "Read **twice**.")
    monkeypatch.setattr(markup, "render", None)
    client = signed_in(manager)
    assert "<strong>twice</strong>" in client.get("/studies/study/guidelines/").text
    assert "Optional argument" in client.get("/studies/study/guidelines/?version=1").text
    assert "<strong>twice</strong>" in api(manager).get("/api/v1/studies/study/guidelines/").json()["html"]


def test_a_protocol_file_with_costly_guidelines_is_refused_at_their_line(manager):
    lines = ['name = "own"', 'title = "Own"', f"guidelines = {json.dumps(TABLES)}"]
    rest = (BUILTIN / "event-entity.toml").read_text().partition("[[marks]]")
    content = "\n".join([*lines, rest[1] + rest[2]]).encode()
    with pytest.raises(InputError, match=r"own\.toml, line 3: guidelines: there may be 10,000"):
        parse_protocol(content, "own.toml")
    for page in ("/new/", "/new/preview/"):
        form = {"title": "Own", "protocol": "own", "protocol_file": SimpleUploadedFile("own.toml", content)}
        assert "there may be 10,000" in signed_in(manager).post(page, form).text
    assert Study.objects.count() == 1


@pytest.mark.parametrize(("text", "shown"), [(OLD, AS_TEXT), ("**words**", "<strong>words</strong>")])
def test_what_release_0_1_stored_opens_on_every_page(manager, text, shown):
    batch = paid.launch(manager.study)
    manager.study.guidelines.update(text=text, html="")
    Batch.objects.update(consent=text)
    client, worker = signed_in(manager), paid.at_link(batch)
    pages = [
        client.get("/studies/study/guidelines/").text,
        client.get(f"/studies/study/batches/attempts/{worker.attempt.pk}/").text,
        api(manager).get("/api/v1/studies/study/guidelines/").json()["html"],
        Client().get(batch.postings.get().url).text,
        worker.page(),
    ]
    assert [shown in page and "<td></td>" not in page for page in pages] == [True] * len(pages)


def test_an_export_with_costly_guidelines_opens_and_keeps_them(study, tmp_path):
    study.guidelines.update(text=OLD, html="")
    export(study, "jsonl", out := io.StringIO())
    (tmp_path / "old.jsonl").write_text(out.getvalue(), encoding="utf-8")
    copy = import_files("copy", [tmp_path / "old.jsonl"]).study.current_guidelines()
    assert copy.text == OLD
    assert AS_TEXT in copy.html


def test_the_editor_keeps_a_text_that_it_refuses(manager):
    page = signed_in(manager).post("/studies/study/guidelines/edit/", {"text": TABLES}).text
    assert "there may be 10,000" in page
    assert TABLES.strip() in page


def test_a_costly_consent_text_is_refused(study):
    with pytest.raises(InputError, match="In the consent text, there may be 10,000"):
        paid.draft(study, consent=TABLES)
    assert not Batch.objects.exists()


def test_one_long_pause_does_not_make_a_text_too_costly(monkeypatch):
    readings = iter([0, 0.001])
    monkeypatch.setattr(markup, "thread_time", lambda: next(readings, 5))
    assert markup.render("A *pause*\n\nin the middle.").html
