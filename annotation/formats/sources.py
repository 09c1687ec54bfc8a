"""Files, folders and zips as one flat list of things to read, within size limits."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NoReturn, TextIO

from annotation.errors import InputError

MAX_BYTES = 2 * 1024**3
MAX_FILES = 50_000
# Corpora pack to about a tenth, and UDS layers to a fortieth, of their size.
MAX_PACKING = 300
MAX_LINE = 4 * 1024**2
UTF8 = "utf-8"

# Python knows these, but no text file is saved in them, and some yield characters that cannot be stored.
_NOT_FOR_FILES = ("idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7")


def check_encoding(name: str | None) -> str:
    """Python's name for an encoding that the user gave. None means UTF-8."""
    try:
        found = codecs.lookup((name or "").strip() or UTF8).name
        if found in _NOT_FOR_FILES:
            raise LookupError(found)
        io.TextIOWrapper(io.BytesIO(), found)  # Refuses codecs such as base64.
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{name!r:.60} is no text encoding. Common ones are utf-8, utf-16, cp1252 and shift_jis."
        ) from error
    return UTF8 if found == "utf-8-sig" else found


@dataclass(frozen=True)
class Source:
    # The path as the user knows it: below the folder or zip that they gave, with that one's name first.
    name: str
    size: int
    opener: Callable[[], IO[bytes]]
    # False for a file that was found in a folder or zip, where unrelated files are passed over.
    named: bool = True
    # Python's name for it, from `check_encoding`.
    encoding: str = UTF8

    @classmethod
    def of(cls, name: str, content: bytes | str, encoding: str | None = None) -> "Source":
        encoding = check_encoding(encoding)
        data = content.encode(encoding) if isinstance(content, str) else content
        return cls(name, len(data), partial(io.BytesIO, data), encoding=encoding)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise InputError(f"the zip cannot be unpacked ({error}).", self.name) from error
        except UnicodeError as error:
            if getattr(error, "reason", "") == "unexpected end of data":
                raise InputError("the file is truncated in the middle of a character.", self.name) from error
            raise self.not_text() from error

    def fail(self, message: str, line: int | None = None) -> NoReturn:
        raise InputError(message, self.name, line)

    def not_text(self, line: int | None = None) -> InputError:
        """With a line, the fault is a NUL character there."""
        return InputError(
            f"this is not {self.encoding.upper()} text{': it holds a NUL character' if line else ''}. "
            "Save it as UTF-8, or name its encoding, such as "
            "cp1252 or utf-16, where there is an Encoding field or an --encoding option.",
            self.name,
            line,
        )

    @contextmanager
    def text(self, newline: str | None = "") -> Iterator[TextIO]:
        with self.open() as stream:
            yield io.TextIOWrapper(stream, encoding=self._codec, newline=newline)

    @property
    def _codec(self) -> str:
        return "utf-8-sig" if self.encoding == UTF8 else self.encoding

    def lines(self, longest: int = MAX_LINE) -> Iterator[str]:
        """Lines of text, each with its own line end."""
        with self.text() as text:
            for number, line in enumerate(iter(partial(text.readline, longest), ""), 1):
                if len(line) == longest:
                    raise InputError(f"a line may have {longest:,} characters at most.", self.name, number)
                if "\0" in line:
                    raise self.not_text(number)
                yield line

    def head(self, size: int = 65_536) -> str:
        """The start of the text, for telling formats apart."""
        with self.open() as stream:
            return stream.read(size).decode(self._codec, errors="replace")


@contextmanager
def open_sources(paths: Iterable[Path], encoding: str | None = None) -> Iterator[list[Source]]:
    encoding = check_encoding(encoding)
    with ExitStack() as stack:
        sources = [
            replace(source, encoding=encoding) for path in paths for source in _expand(Path(path), stack)
        ]
        _check_size(len(sources), sum(source.size for source in sources), None)
        yield sources


def _expand(path: Path, stack: ExitStack) -> Iterator[Source]:
    if not path.exists():
        raise InputError("there is no such file or folder.", str(path))
    root = path.resolve().name if path.is_dir() else ""
    for file in sorted(path.rglob("*"), key=lambda one: [*map(by_number, one.parts)]) if root else [path]:
        name = f"{root}/{file.relative_to(path).as_posix()}" if root else path.name
        if root and (not file.is_file() or _is_hidden(name.removeprefix(root))):
            continue
        if file.suffix.lower() == ".zip":
            yield from _unzip(file, name, stack)
        else:
            yield Source(name, file.stat().st_size, partial(_open_file, file), named=not root)


def by_number(name: str) -> tuple[str, str]:
    """A sort key that puts chapter2 before chapter10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name), name


def _open_file(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror}).", str(path)) from error


def _unzip(path: Path, name: str, stack: ExitStack) -> Iterator[Source]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(path))
    except zipfile.BadZipFile as error:
        raise InputError("this is no zip file, or it is truncated.", name) from error
    check_zip(archive, path.stat().st_size, name)
    for entry in sorted(archive.infolist(), key=lambda entry: by_number(entry.filename)):
        if entry.flag_bits & 1:
            raise InputError("the zip is protected by a password.", name)
        if not entry.is_dir() and not _is_hidden(entry.filename):
            yield Source(
                f"{name}/{entry.filename}", entry.file_size, partial(archive.open, entry), named=False
            )


def check_zip(archive: zipfile.ZipFile, packed: int, name: str, what: str = "zip") -> None:
    # `zipfile` stops at the size that an entry declares, so these sums can be trusted.
    size = sum(entry.file_size for entry in archive.infolist())
    _check_size(len(archive.infolist()), size, name)
    if size > max(MAX_PACKING * packed, 16 * 1024**2):
        raise InputError(f"the {what} is too large: it unpacks to over {MAX_PACKING} times its size.", name)


def _is_hidden(name: str) -> bool:
    # Excel keeps ~$NAME beside a workbook that is open.
    return any(part.startswith((".", "~$")) or part == "__MACOSX" for part in PurePosixPath(name).parts)


def _check_size(files: int, size: int, name: str | None) -> None:
    if files > MAX_FILES:
        raise InputError(f"{files:,} files are too many; the limit is {MAX_FILES:,}.", name)
    if size > MAX_BYTES:
        raise InputError(f"{size / 1024**3:.1f} GB is too large; the limit is {MAX_BYTES >> 30} GB.", name)
