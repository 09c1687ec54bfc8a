"""Which pipelines and languages spaCy has here. Pages ask this, so it must never import spaCy."""

import pkgutil
import re
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from annotation.errors import InputError

# The codes under which people know a language that spaCy files under another.
_OTHER_CODES = {"no": "nb", "iw": "he", "jp": "ja", "fil": "tl", "mul": "xx"}


def installed_parsers() -> list[str]:
    return sorted({entry.name for entry in entry_points(group="spacy_models")})


@cache
def languages() -> list[str]:
    spec = find_spec("spacy")
    folders = (spec.submodule_search_locations or []) if spec else []
    modules = pkgutil.iter_modules([str(Path(folder, "lang")) for folder in folders])
    return sorted(module.name for module in modules if module.ispkg)


def check_language(code: str) -> str:
    """spaCy's code for a language that the user gave, perhaps as `pt-BR`."""
    base = re.split("[-_]", code.strip().lower())[0]
    if (found := _OTHER_CODES.get(base, base)) not in languages():
        raise InputError(
            f"{code!r:.40} is no language code that spaCy knows. Give xx for any language that puts spaces "
            f"between words, or one of {', '.join(languages())}."
        )
    return found


def how_to_install(parser: str = "en_core_web_sm") -> str:
    return f"python -m spacy download {parser}"
