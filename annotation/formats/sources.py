"""Files, folders and zips as one flat list of things to read, within size limits."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from annotation.errors import InputError

MAX_BYTES = 2 * 1024**3
MAX_FILES = 50_000
# Corpora pack to about a tenth, and UDS layers to a fortieth, of their size.
MAX_PACKING = 300
MAX_LINE = 4 * 1024**2


@dataclass(frozen=True)
class Source:
    # The path as the user knows it: below the folder or zip that they gave, with that one's name first.
    name: str
    size: int
    opener: Callable[[], IO[bytes]]
    # False for a file that was found in a folder or zip, where unrelated files are passed over.
    named: bool = True

    @classmethod
    def of(cls, name: str, content: bytes | str) -> "Source":
        data = content.encode() if isinstance(content, str) else content
        return cls(name, len(data), partial(io.BytesIO, data))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise InputError(f"the zip cannot be unpacked ({error}).", self.name) from error
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data":
                raise InputError("the file is truncated in the middle of a character.", self.name) from error
            raise InputError("this is not UTF-8 text. Save it as UTF-8 and try again.", self.name) from error

    def lines(self) -> Iterator[str]:
        """Lines of text, each with its own line end."""
        with self.open() as stream:
            text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise InputError(f"a line may have {MAX_LINE:,} characters at most.", self.name, number)
                yield line

    def head(self, size: int = 65_536) -> str:
        """The start of the text, for telling formats apart."""
        with self.open() as stream:
            return stream.read(size).decode("utf-8-sig", errors="replace")


@contextmanager
def open_sources(paths: Iterable[Path]) -> Iterator[list[Source]]:
    with ExitStack() as stack:
        sources = [source for path in paths for source in _expand(Path(path), stack)]
        _check_size(len(sources), sum(source.size for source in sources), None)
        yield sources


def _expand(path: Path, stack: ExitStack) -> Iterator[Source]:
    if not path.exists():
        raise InputError("there is no such file or folder.", str(path))
    root = path.resolve().name if path.is_dir() else ""
    for file in sorted(path.rglob("*")) if root else [path]:
        name = f"{root}/{file.relative_to(path).as_posix()}" if root else path.name
        if root and (not file.is_file() or _is_hidden(name.removeprefix(root))):
            continue
        if file.suffix.lower() == ".zip":
            yield from _unzip(file, name, stack)
        else:
            yield Source(name, file.stat().st_size, partial(_open_file, file), named=not root)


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
    # `zipfile` stops at the size that an entry declares, so these sums can be trusted.
    size = sum(entry.file_size for entry in archive.infolist())
    _check_size(len(archive.infolist()), size, name)
    if size > max(MAX_PACKING * path.stat().st_size, 16 * 1024**2):
        raise InputError(f"the zip is too large: it unpacks to over {MAX_PACKING} times its size.", name)
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        if entry.flag_bits & 1:
            raise InputError("the zip is protected by a password.", name)
        if not entry.is_dir() and not _is_hidden(entry.filename):
            yield Source(
                f"{name}/{entry.filename}", entry.file_size, partial(archive.open, entry), named=False
            )


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in PurePosixPath(name).parts)


def _check_size(files: int, size: int, name: str | None) -> None:
    if files > MAX_FILES:
        raise InputError(f"{files:,} files are too many; the limit is {MAX_FILES:,}.", name)
    if size > MAX_BYTES:
        raise InputError(f"{size / 1024**3:.1f} GB is too large; the limit is {MAX_BYTES >> 30} GB.", name)
