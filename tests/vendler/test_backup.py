import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection, models

from annotation import jobs
from annotation.models import Intake, Item, Judgement, Lease, Slot, Study
from tests.support.site import Site
from tests.support.stack import python
from tests.support.studies import add_items, add_member, answer_next, make_study, sample_item
from vendler.backup import restoring
from vendler.backup.folder import is_safe
from vendler.backup.writing import write_backup

LATER = "tests.support.later_release.settings"


def all_rows():
    found = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: list(models.QuerySet(model).order_by("pk").values()) for model in found}


def all_files(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


@pytest.fixture
def annotator(transactional_db, settings, tmp_path):
    """A member of a site with an answer and a file."""
    settings.DATA = tmp_path / "old"
    (settings.DATA / "models/1").mkdir(parents=True)
    (settings.DATA / "models/1/weights é.bin").write_bytes(b"\0\1\2")
    member = add_member(make_study(100))
    answer_next(member)
    return member


@pytest.fixture
def move_to_an_empty_site(settings, tmp_path):
    def move():
        call_command("flush", interactive=False)
        settings.DATA = tmp_path / "new"
        settings.DATA.mkdir()
        (settings.DATA / "secret-key").write_text("the new site's key")

    return move


@pytest.fixture
def backup(annotator, tmp_path):
    call_command("backup", tmp_path / "site.zip")
    return tmp_path / "site.zip"


def edited(backup, manifest=lambda manifest: None, members=()):
    """A copy of the backup with a changed manifest, and with members replaced or, for None, left out."""
    with ZipFile(backup) as source, ZipFile(backup.with_name("edited.zip"), "w") as copy:
        contents = {name: source.read(name) for name in source.namelist()}
        manifest(parsed := json.loads(contents["manifest.json"]))
        for name, content in (contents | {"manifest.json": json.dumps(parsed)} | dict(members)).items():
            if content is not None:
                copy.writestr(name, content)
    return backup.with_name("edited.zip")


def test_a_restored_site_has_every_row_file_and_the_key_and_goes_on(
    annotator, move_to_an_empty_site, settings, tmp_path
):
    unfinished = add_items(annotator.study, [sample_item(100)])
    Intake.objects.filter(pk=unfinished.pk).update(done=False)
    rows, files = all_rows(), all_files(settings.DATA)
    (settings.DATA / "cache").mkdir()
    (settings.DATA / "cache/download").touch()
    call_command("backup", settings.DATA / "earlier.zip")
    call_command("backup", tmp_path / "site.zip")
    assert stat.S_IMODE((tmp_path / "site.zip").stat().st_mode) == 0o600
    move_to_an_empty_site()

    result = json.loads(call_command("restore", tmp_path / "site.zip", json=True))
    assert (result["studies"], result["judgements"], result["files"], result["warnings"]) == (1, 1, 1, [])
    assert all_rows() == rows
    assert all_files(settings.DATA) == files | {"secret-key": settings.SECRET_KEY.encode()}
    assert (Item.objects.count(), Item.stored.count()) == (100, 101)
    assert answer_next(annotator).pk > rows["annotation_judgement"][0]["id"]


def test_a_backup_is_one_moment_of_a_site_that_goes_on_writing(annotator, move_to_an_empty_site, tmp_path):
    def answer():
        answer_next(annotator)
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        manifest = write_backup(tmp_path / "site.zip", lambda share, step: pool.submit(answer).result())
    assert Judgement.objects.count() > len(manifest.tables)
    move_to_an_empty_site()
    call_command("restore", tmp_path / "site.zip")
    assert [Judgement.objects.count(), Lease.objects.count(), Slot.objects.filter(state="done").count()] == [
        1,
        1,
        1,
    ]


def test_a_site_with_data_is_not_overwritten(backup):
    Study.objects.update(title="Renamed since")
    with pytest.raises(CommandError, match="already has accounts or studies"):
        call_command("restore", backup)
    assert Study.objects.get().title == "Renamed since"


def test_the_same_data_folder_can_serve_a_new_database_but_a_differing_file_is_kept(backup, settings):
    call_command("flush", interactive=False)
    weights = settings.DATA / "models/1/weights é.bin"
    weights.write_bytes(b"newer")
    with pytest.raises(CommandError, match="differs from the backup"):
        call_command("restore", backup)
    assert (weights.read_bytes(), Study.objects.count()) == (b"newer", 0)
    weights.write_bytes(b"\0\1\2")
    call_command("restore", backup)
    assert Study.objects.count() == 1


def test_a_bad_backup_is_refused_with_its_cause_and_changes_nothing(
    backup, move_to_an_empty_site, settings, tmp_path
):
    def written(content):
        backup.with_name("bad.zip").write_bytes(content)
        return backup.with_name("bad.zip")

    def without_studies(manifest):
        manifest["tables"]["annotation_study"]["rows"] = 0

    whole, studies = backup.read_bytes(), "tables/annotation_study.jsonl"
    with ZipFile(backup) as archive:
        inside = archive.getinfo("tables/annotation_item.jsonl").header_offset + 200
    cases = [
        ("No such file", lambda: tmp_path / "absent.zip"),
        ("not a backup, or its end is missing", lambda: written(b"text,predicate\n")),
        ("not a backup, or its end is missing", lambda: written(whole[:-200])),
        ("damaged", lambda: written(whole[:inside] + bytes(20) + whole[inside + 20 :])),
        ("not a backup made by", lambda: edited(backup, members={"manifest.json": None})),
        ("not a backup made by", lambda: edited(backup, members={"manifest.json": '{"version": 1}'})),
        ("newer release", lambda: edited(backup, lambda m: m.update(version=2, tables="another shape"))),
        (
            "newer release",
            lambda: edited(backup, lambda m: m["migrations"].append(["annotation", "9999_later"])),
        ),
        ("do not fit", lambda: edited(backup, lambda m: m["tables"].pop("annotation_flag"))),
        ("unsafe path", lambda: edited(backup, lambda m: m["files"].append("../out"), {"files/../out": "x"})),
        ("annotation_study.jsonl is missing", lambda: edited(backup, members={studies: None})),
        ("0 rows are there, not 1", lambda: edited(backup, members={studies: ""})),
        ("annotation_study cannot be restored", lambda: edited(backup, members={studies: "[1]\n"})),
        ("references cannot be restored", lambda: edited(backup, without_studies, {studies: ""})),
    ]
    move_to_an_empty_site()
    before = all_rows(), all_files(settings.DATA)
    for cause, make in cases:
        with pytest.raises(CommandError, match=cause):
            call_command("restore", make())
        assert (all_rows(), all_files(settings.DATA)) == before
    assert not (tmp_path / "out").exists()


def test_a_failure_at_the_last_step_takes_back_the_rows_files_and_key(
    backup, move_to_an_empty_site, settings, monkeypatch
):
    def place_and_fail(*arguments, place=restoring._place_key):
        place(*arguments)
        raise OSError("No space left on device")

    monkeypatch.setattr(restoring, "_place_key", place_and_fail)
    move_to_an_empty_site()
    jobs.enqueue("housekeeping")
    before = all_rows(), all_files(settings.DATA)
    with pytest.raises(CommandError, match="No space left"):
        call_command("restore", backup)
    assert (all_rows(), all_files(settings.DATA)) == before


@pytest.mark.parametrize(
    "path", ["", "/out", "a/../../out", "./secret-key", "a//b", "a\0", "Secret-Key", "vendler.sqlite3-wal"]
)
def test_a_path_that_leaves_the_data_folder_or_hits_its_own_files_is_unsafe(path):
    assert not is_safe(path)
    assert is_safe("uploads/a..b/corpus.zip")


def test_a_backup_goes_only_to_a_file_that_is_safe_to_replace(annotator, settings, tmp_path):
    causes = {
        tmp_path: "not a file",
        tmp_path / "a/b.zip": "no such folder",
        settings.DATA / "vendler.sqlite3": "zip",
    }
    for path, cause in causes.items():
        with pytest.raises(CommandError, match=cause):
            call_command("backup", path)


def test_a_backup_that_fails_leaves_the_earlier_one(backup, tmp_path):
    before = all_files(tmp_path)
    with pytest.raises(ZeroDivisionError):
        write_backup(backup, lambda share, step: share > 0.5 and 1 / 0)
    assert all_files(tmp_path) == before


# Each table's rows as text, read through the ORM and not through the backup's code.
DESCRIBE = """
import io
from django.db import models
def describe():
    plain = lambda value: bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)
    return {
        model._meta.db_table: json.dumps(
            list(models.QuerySet(model).order_by("pk").values()), default=plain, sort_keys=True
        )
        for model in django.apps.apps.get_models(include_auto_created=True)
    }
def command(*arguments):
    django.core.management.call_command(*arguments, stdout=io.StringIO())
"""


@pytest.mark.full_stack
def test_todays_backup_restores_in_a_later_release_into_postgresql_and_back(
    tmp_path, postgres, migrated_sqlite
):
    today = Site(tmp_path, VENDLER_DATA=str(shutil.copytree(migrated_sqlite, tmp_path / "today")))
    database = postgres.url(postgres.new_database())
    later = Site(tmp_path, DATABASE_URL=database, DJANGO_SETTINGS_MODULE=LATER)
    back = Site(tmp_path, VENDLER_DATA=str(tmp_path / "back"), DJANGO_SETTINGS_MODULE=LATER)
    first, second = str(tmp_path / "first.zip"), str(tmp_path / "second.zip")

    original = python(
        today,
        DESCRIBE
        + f"""
from annotation.actions import answers
from vendler.backup.writing import Path, write_backup
member = add_member(make_study(), name="Zoë 😀")
# A lease and a judgement that point at each other's tables.
answers.answer(member, answers.undo(member, answer_next(member).lease_id).pk, INDEPENDENT)
signed_in(member)
print(json.dumps(describe()))
# As if a column of this library's were still to come.
command("migrate", "axes", "0006")
write_backup(Path({first!r}))
""",
    )
    upgraded, changed = python(
        later,
        DESCRIBE
        + f"""
import datetime, decimal, uuid
from annotation.models import Member
from tests.support.later_release.models import Oddity
command("restore", {first!r})
upgraded = describe()
member = Member.objects.get()
answer_next(member)
one = Oddity.objects.get(order="study")
one.twin = Oddity.objects.create(
    study=member.study, twin=one, order="a\\\\b\\n'%s'\\u2028", blob=bytes(range(256)),
    clock=datetime.time(1, 2, 3, 456789), span=datetime.timedelta(-2, 3, 4), money=decimal.Decimal("-0.2900"),
    day=datetime.date(1, 2, 3), uuid=uuid.uuid4(), share=0.1 + 0.2,
    data=models.Value(None, models.JSONField()),
)
one.save()
one.members.add(member)
command("backup", {second!r})
print(json.dumps([upgraded, describe()]))
""",
    )
    returned, json_nulls = python(
        back,
        DESCRIBE
        + f"""
from tests.support.later_release.models import Oddity
command("restore", {second!r})
print(json.dumps([describe(), Oddity.objects.filter(data=None).count()]))
""",
    )
    grown = ("auth_permission", "django_content_type")
    assert {name: upgraded[name] for name in original if name not in grown} == {
        name: rows for name, rows in original.items() if name not in grown
    }
    assert returned == changed != upgraded
    assert json_nulls == 1
    assert (tmp_path / "data/secret-key").read_text() == (tmp_path / "today/secret-key").read_text()
