"""A link that anyone may open, for a class or a platform without an adapter."""

import unicodedata
from collections.abc import Mapping

from annotation.errors import InputError
from crowd.money import SYMBOLS
from crowd.platforms import Arrival, Platform


class OpenLink(Platform):
    name = "link"
    label = "Open link"
    notice = (
        "For a class of students or any other platform. Each person ends with a completion code of their "
        "own. Their work counts once you accept it, and you pay them yourself."
    )
    has_api = False
    minimums = dict.fromkeys(SYMBOLS, 800) | {"GBP": 600}
    whose_minimum = "a common floor for paid studies"

    def identity(self, worker: str) -> str:
        # People type their name a little differently each time.
        return unicodedata.normalize("NFC", " ".join(worker.split())).casefold()

    def arrival(self, query: Mapping[str, str]) -> Arrival | None:
        worker = " ".join(query.get("worker", "").split())
        if max(len(worker), len(self.identity(worker))) > 100 or not worker.isprintable():
            raise InputError("A name or id has 100 printable characters at most.")
        return Arrival(worker) if worker else None
