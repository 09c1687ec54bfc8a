"""Writing a file or a folder so that nobody ever sees half of it."""

import hashlib
import io
import secrets
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from annotation.errors import InputError

# Takes a file's path within a folder, and its text, its bytes or an open file to copy from.
Put = Callable[[str, str | bytes | IO[bytes]], None]

# In a folder: the digest and name of each file that Vendler wrote there, as `sha256sum` lists them.
WRITTEN = ".vendler-export"
_WOULD_BE_LOST = "this is not as an export left it, and would be lost. Move it, or choose another folder."


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Text that takes the file's place once it is complete."""
    if path.is_dir():
        raise InputError("this is a folder. Give the name of a file.", str(path))
    if not path.parent.is_dir():
        raise InputError("there is no such folder.", str(path.parent))
    # A device or pipe, such as /dev/stdout, must be written to, not replaced.
    special = path.is_symlink() or (path.exists() and not path.is_file())
    draft = path if special else path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("w", encoding="utf-8", newline="") as out:
            yield out
        if not special:
            draft.replace(path)
    finally:
        if not special:
            draft.unlink(missing_ok=True)


@contextmanager
def filling(folder: Path, settings: Collection[str] = (), sweep: str = "") -> Iterator[Put]:
    """A function that takes a file's path in the folder, and its content. The files appear at the end.

    A file that is there is replaced only if it is as Vendler once wrote it. Any other stops the writing
    before anything has changed, unless it is one of `settings`, which then stays. Earlier files whose
    names end in `sweep` are removed on the same terms, unless they are written again.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file. Give the name of a folder.", str(folder))
    if not folder.parent.is_dir():
        raise InputError("there is no such folder.", str(folder.parent))
    root = folder.resolve()
    listed = (root / WRITTEN).read_text("utf-8", "replace").split("\n") if (root / WRITTEN).is_file() else []
    digests = {name: digest for digest, _, name in (line.partition("  ") for line in listed) if name}
    with tempfile.TemporaryDirectory(prefix=".", dir=root if root.exists() else root.parent) as drafts:
        moves: dict[Path, Path] = {}

        def put(name: str, content: str | bytes | IO[bytes]) -> None:
            path, draft = root / name, Path(drafts, secrets.token_hex(8))
            with draft.open("wb") as out:
                shutil.copyfileobj(_from_start(content), out)
            digest = _digest(draft)
            if not _is_free(path, root, (digest, digests.get(name))):
                if name in settings:
                    return
                raise InputError(_WOULD_BE_LOST, str(folder / name))
            moves[path], digests[name] = draft, digest

        yield put
        stale = [name for name in digests if sweep and name.endswith(sweep) and root / name not in moves]
        for name in stale:
            if not _is_free(root / name, root, [digests.pop(name)]):
                raise InputError(_WOULD_BE_LOST, str(folder / name))
        moves[root / WRITTEN] = listing = Path(drafts, WRITTEN)
        listing.write_text("".join(f"{digest}  {name}\n" for name, digest in digests.items()), "utf-8")
        for path, draft in moves.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
        for name in stale:
            (root / name).unlink(missing_ok=True)


@contextmanager
def zipping(out: IO[bytes]) -> Iterator[Put]:
    """As `filling`, into a zip."""
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:

        def put(name: str, content: str | bytes | IO[bytes]) -> None:
            if isinstance(content, str | bytes):
                archive.writestr(name, content)
                return
            entry = zipfile.ZipInfo(name, time.localtime()[:6])
            entry.compress_type, entry.file_size = archive.compression, content.seek(0, io.SEEK_END)
            with archive.open(entry, "w") as packed:
                shutil.copyfileobj(_from_start(content), packed)

        yield put


def _from_start(content: str | bytes | IO[bytes]) -> IO[bytes]:
    if isinstance(content, str | bytes):
        return io.BytesIO(content.encode() if isinstance(content, str) else content)
    content.seek(0)
    return content


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_free(path: Path, root: Path, digests: Collection[str | None]) -> bool:
    if path.parent != root:
        above = next(parent for parent in path.parents if parent.exists())
        if not above.is_dir() or not path.parent.resolve().is_relative_to(root):
            return False
    if path.is_symlink() or path.is_dir():
        return False
    return not path.exists() or _digest(path) in digests
