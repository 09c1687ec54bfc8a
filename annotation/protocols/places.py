"""Where each key of a TOML file stands, which `tomllib` does not tell."""

import re
from collections import Counter

KeyPath = tuple[str | int, ...]

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*|[\w-]+|[][{}=,\n]''',
    re.DOTALL,
)


def key_lines(text: str) -> dict[KeyPath, int]:
    """The line of every table, key and array element of valid TOML, such as ("questions", 0, "kind")."""
    lines: dict[KeyPath, int] = {}
    tables: Counter[KeyPath] = Counter()
    table: KeyPath = ()
    # Open arrays and inline tables. An array's path ends in the index of its current element.
    inside: list[tuple[str, KeyPath]] = []
    keys: KeyPath = ()
    value: KeyPath | None = None
    header, line = 0, 1
    for token in _TOKEN.findall(text):
        bracket, parent = inside[-1] if inside else ("", table)
        if token == "\n" and not inside:
            if header:
                table = _table_path(keys, tables, is_array=header == 2)
                lines.setdefault(table, line)
            keys, value, header = (), None, 0
        elif token[0] in "#\n":
            pass
        elif token in ("]", "}"):
            keys = () if inside else keys
            del inside[-1:]
        elif token == ",":
            keys, value = (), None
            if bracket == "[":
                inside[-1] = (bracket, (*parent[:-1], int(parent[-1]) + 1))
        elif token == "=":
            value = (*parent, *keys)
            lines.setdefault(value, line)
        elif (place := parent if bracket == "[" else value) is not None:
            lines.setdefault(place, line)
            if token in ("[", "{"):
                inside.append((token, (*place, 0) if token == "[" else place))
                keys, value = (), None
        elif token == "[":
            header += 1
        else:
            keys = (*keys, token.strip("\"'"))
        line += token.count("\n")
    return lines


def _table_path(keys: KeyPath, tables: Counter[KeyPath], *, is_array: bool) -> KeyPath:
    path: KeyPath = ()
    for number, key in enumerate(keys, 1):
        path = (*path, key)
        if is_array and number == len(keys):
            tables[path] += 1
        if tables[path]:
            path = (*path, tables[path] - 1)
    return path
