import zipfile

import pytest

from annotation.errors import InputError
from annotation.formats import sources
from annotation.formats.sources import Source, open_sources


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def contents(*paths):
    with open_sources(paths) as found:
        return [(source.name, source.named, "".join(source.lines())) for source in found]


def test_files_folders_and_zips_become_one_list_without_hidden_files(tmp_path):
    folder = tmp_path / "corpus"
    (folder / "dev").mkdir(parents=True)
    (folder / "dev" / "a").write_bytes(b"\xef\xbb\xbfone\r\n")
    (folder / ".DS_Store").write_text("junk")
    zipped(folder / "more.ZIP", {"b": "two", "__MACOSX/b": "junk", "empty/": ""})
    assert contents(folder, folder / "dev" / "a") == [
        ("corpus/dev/a", False, "one\r\n"),
        ("corpus/more.ZIP/b", False, "two"),
        ("a", True, "one\r\n"),
    ]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: there is no such file"):
        contents(tmp_path / "absent")


def test_a_zip_that_unpacks_to_far_more_than_its_size_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"big\.zip: the zip is too large"):
        contents(zipped(tmp_path / "big.zip", {"a": bytes(17 * 1024**2)}))


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_BYTES", "too large"), ("MAX_FILES", "2 files are too many")]
)
def test_a_zip_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(sources, limit, 1)
    with pytest.raises(InputError, match=message):
        contents(zipped(tmp_path / "c.zip", {"a": "one", "b": "two"}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-30], "truncated"),
        (lambda data: data[:33] + b"xx" + data[35:], "cannot be unpacked"),
    ],
)
def test_a_damaged_zip_is_refused(tmp_path, damage, message):
    path = zipped(tmp_path / "c.zip", {"a": "some words " * 9})
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        contents(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("café noir".encode("latin-1"), "not UTF-8"),
        ("café".encode()[:-1], "truncated"),
        (b"ok\n" + b"x" * sources.MAX_LINE, "line 2: a line may have"),
    ],
    ids=["latin", "cut", "long"],
)
def test_text_that_cannot_be_read_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        list(Source.of("a", content).lines())
