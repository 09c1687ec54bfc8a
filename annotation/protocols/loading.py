"""Reading protocol files, and saying where their mistakes are."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from annotation import markup
from annotation.errors import InputError
from annotation.protocols.parts import Mark, Option
from annotation.protocols.places import KeyPath, key_lines
from annotation.protocols.schema import Mistakes, Protocol, Question, Reading
from annotation.protocols.selectors import BY_NAME

BUILTIN = Path(__file__).parent / "builtin"
MAX_BYTES = 256 * 1024
MAX_SHOWN = 10

# tomllib's time and memory grow with the square of a dotted key's length.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_QUESTIONS = re.compile(rb"(?m)^[ \t]*+(\[\[[ \t]*+questions|questions[ \t]*+=)")
_PARTS: dict[str | int, Any] = {"marks": Mark, "questions": Question, "options": Option, "readings": Reading}
_PLAIN = {
    "missing": "this key is required",
    "string_type": "this must be text in quotes",
    "string_too_short": "this must not be empty",
    "string_too_long": "this may have {max_length} characters at most",
    "string_pattern_mismatch": "a name begins with a small letter and has only small letters, digits and _",
    "bool_type": "this must be true or false, without quotes",
    "bool_parsing": "this must be true or false, without quotes",
    "list_type": "this must be a list, such as [1, 2], or tables under headings in [[double brackets]]",
    "dict_type": "this must be a table, such as {{ question = [1] }}",
    "model_type": 'this must be a table, such as {{ value = 1, label = "Yes" }}',
    "literal_error": "this must be {expected}",
    "int_type": "this must be a whole number, without quotes",
    "greater_than_equal": "this must be {ge} or more",
    "less_than_equal": "this may be {le} at most",
    "too_short": "at least {min_length} is needed",
    "too_long": "there may be {max_length} at most",
    "value_error": "{error}",
}


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.toml"))


def builtin_protocol(name: str) -> Protocol:
    """For names from `builtin_names`, whatever files lie in the working folder."""
    return load_protocol(str(BUILTIN / f"{name}.toml"))


def builtin_text(name: str) -> str:
    return (BUILTIN / f"{name}.toml").read_text(encoding="utf-8")


def _is_own_file(name: str) -> bool:
    """In release 0.1, the name of a later built-in protocol meant the user's file of that name."""
    if name in BY_NAME or not Path(name).is_file():
        return False
    with Path(name).open("rb") as file:
        return bool(_QUESTIONS.search(file.read(MAX_BYTES)))


def load_protocol(name: str) -> Protocol:
    """A built-in protocol by its name, or any other by the path of its file."""
    path = BUILTIN / f"{name}.toml" if name in builtin_names() and not _is_own_file(name) else Path(name)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        choices = ", ".join(builtin_names())
        raise InputError(f"{name!r} is no readable file and no built-in protocol ({choices}).") from error
    return parse_protocol(content, path.name)


def parse_protocol(content: bytes, source: str) -> Protocol:
    """Raises InputError with one line for each mistake."""
    if len(content) > MAX_BYTES:
        raise InputError(f"a protocol file may have {MAX_BYTES // 1024} KB at most.", source)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("this is not UTF-8 text. Save it as UTF-8 and try again.", source) from error
    try:
        protocol = Protocol.model_validate(_parse_toml(text, source))
    except ValidationError as error:
        mistakes = [mistake for details in error.errors() for mistake in _in_plain_words(details)]
        raise InputError(_listing(mistakes, key_lines(text + "\n"), source)) from error
    if excess := markup.render(protocol.guidelines).excess:
        raise InputError(_listing([(("guidelines",), excess)], key_lines(text + "\n"), source))
    return protocol


def _parse_toml(text: str, source: str) -> dict[str, Any]:
    if deep := _LONG_KEY.search(text):
        raise InputError("this key nests too deeply.", source, text.count("\n", 0, deep.start()) + 1)
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise InputError("lists or tables nest too deeply.", source) from error
    except ValueError as error:
        place = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        reason = f"{str(error)[: place.start()]} at column {place[2]}" if place else str(error)
        line = int(place[1]) if place else None
        hint = 'Text goes in straight "quotes", and each key stands once in its table.'
        raise InputError(f"this is not valid TOML: {reason}. {hint}", source, line) from error


def _in_plain_words(details: ErrorDetails) -> list[tuple[KeyPath, str]]:
    path = tuple(part for part in details["loc"] if part != "[key]")
    context = details.get("ctx", {})
    if isinstance(found := context.get("error"), Mistakes):
        return [((*path, *below), message) for below, message in found.found]
    if details["type"] == "extra_forbidden":
        known = list(_PARTS[path[-3]].model_fields if len(path) > 1 else Protocol.model_fields)
        if close := get_close_matches(str(path[-1]).lower(), known, 1):
            return [(path, f"there is no such key. Did you mean `{close[0]}`?")]
        if path[-1] in Protocol.model_fields:
            return [(path, "this key belongs at the top of the file, above the first [[heading]]")]
        return [(path, f"there is no such key. The keys here are {', '.join(known)}")]
    plain = _PLAIN.get(details["type"])
    return [(path, plain.format(**context) if plain else details["msg"])]


def _listing(mistakes: list[tuple[KeyPath, str]], lines: dict[KeyPath, int], source: str) -> str:
    placed = []
    for path, message in mistakes:
        # A missing key has no line, so the table that lacks it stands in.
        line = next((lines[path[:end]] for end in range(len(path), 0, -1) if path[:end] in lines), 0)
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part[:60]}" for part in path)[1:]
        stop = "" if message.endswith("?") else "."
        placed.append((line, str(InputError(f"{key}: {message}{stop}", source, line))))
    shown = [text for _, text in sorted(placed)[:MAX_SHOWN]]
    if len(placed) > MAX_SHOWN:
        shown.append(f"There are {len(placed) - MAX_SHOWN:,} more mistakes.")
    return "\n".join(shown)
