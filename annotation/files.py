"""Writing a file or a folder so that nobody ever sees half of it."""

import hashlib
import secrets
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from annotation.errors import InputError

# In a folder: the digest and name of each file that Vendler wrote there, as `sha256sum` lists them.
WRITTEN = ".vendler-export"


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
def filling(folder: Path, settings: Collection[str] = ()) -> Iterator[Callable[[str, str], None]]:
    """A function that takes a file's path in the folder, and its text. The files appear at the end.

    A file that is there is replaced only if it is as Vendler once wrote it. Any other stops the writing
    before anything has changed, unless it is one of `settings`, which then stays.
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

        def put(name: str, text: str) -> None:
            path, content = root / name, text.encode()
            digest = hashlib.sha256(content).hexdigest()
            if not _is_free(path, root, (digest, digests.get(name))):
                if name in settings:
                    return
                raise InputError(
                    "this is not as an export left it, and would be lost. Move it, or choose another folder.",
                    str(folder / name),
                )
            moves[path] = Path(drafts, str(len(moves)))
            moves[path].write_bytes(content)
            digests[name] = digest

        yield put
        moves[root / WRITTEN] = listing = Path(drafts, WRITTEN)
        listing.write_text("".join(f"{digest}  {name}\n" for name, digest in digests.items()), "utf-8")
        for path, draft in moves.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)


def _is_free(path: Path, root: Path, digests: Collection[str | None]) -> bool:
    if path.parent != root:
        above = next(parent for parent in path.parents if parent.exists())
        if not above.is_dir() or not path.parent.resolve().is_relative_to(root):
            return False
    if path.is_symlink() or path.is_dir():
        return False
    return not path.exists() or hashlib.sha256(path.read_bytes()).hexdigest() in digests
