"""Reading protocol files."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from annotation.errors import InputError
from annotation.protocols.schema import Protocol

BUILTIN = Path(__file__).parent / "builtin"


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.toml"))


def load_protocol(name: str) -> Protocol:
    """A built-in protocol by its name, or any other by the path of its file."""
    path = BUILTIN / f"{name}.toml" if name in builtin_names() else Path(name)
    if not path.is_file():
        raise InputError(
            f"{name!r} is no file and none of the built-in protocols: {', '.join(builtin_names())}."
        )
    return parse_protocol(path.read_bytes(), path.name)


def parse_protocol(content: bytes, source: str) -> Protocol:
    try:
        return Protocol.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, ValidationError) as error:
        raise InputError(str(error), source) from error
