"""A scratch site on SQLite in this process, for comparing processor times without a network between."""

import io
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any
from wsgiref.util import setup_testing_defaults

import django
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

from benchmarks.harness import CLIENTS

if TYPE_CHECKING:
    from annotation.models import Study


@contextmanager
def site() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(VENDLER_DATA=folder, DATABASE_URL="", DJANGO_SETTINGS_MODULE="vendler.settings")
        django.setup()
        call_command("migrate", verbosity=0)
        yield Path(folder)


class Clients:
    """Annotators who take turns. `answer` gives the answers to an item as the API sends it."""

    def __init__(self, study: "Study", answer: Callable[[Any], Any]) -> None:
        from annotation.actions import people

        self._application, self._answer = get_wsgi_application(), answer
        tokens = [people.new_token(people.invite(study, f"client-{n}").member) for n in range(CLIENTS)]
        self._turns = cycle([self._cycles(study.slug, token) for token in tokens])

    def milliseconds_a_cycle(self, count: int) -> float:
        began = time.process_time()
        for client in islice(self._turns, count):
            next(client)
        return 1000 * (time.process_time() - began) / count

    def _cycles(self, slug: str, token: str) -> Iterator[None]:
        lease = self._post(token, f"studies/{slug}/next", {})
        while True:
            answers = self._answer(lease["item"])
            lease = self._post(token, f"leases/{lease['lease']}/answer", {"answers": answers})["next"]
            yield

    def _post(self, token: str, path: str, body: Any) -> Any:
        data = json.dumps(body).encode()
        request = {
            "REQUEST_METHOD": "POST",
            "PATH_INFO": f"/api/v1/{path}/",
            "HTTP_AUTHORIZATION": f"Token {token}",
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(data)),
            "wsgi.input": io.BytesIO(data),
        }
        setup_testing_defaults(request)
        return json.loads(b"".join(self._application(request, lambda *_: None)))
