"""A client for the manager's API. It imports no Django, and its lists are records that pandas takes."""

import os
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import httpx

Json = dict[str, Any]
Place = str | os.PathLike[str]


class ApiError(Exception):
    """The server's refusal, or a job's failure, in its own words."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """By default the address and token are `VENDLER_URL` and `VENDLER_TOKEN` of the environment."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        progress: Callable[[Json], object] = lambda job: None,
    ) -> None:
        url = url or os.environ.get("VENDLER_URL") or "http://127.0.0.1:8000"
        if not (token := token or os.environ.get("VENDLER_TOKEN")):
            raise ApiError("Give a token, or set VENDLER_TOKEN. Your account page makes one.")
        headers = {"Authorization": f"Token {token}"}
        self.http = httpx.Client(base_url=f"{url.rstrip('/')}/api/v1/", headers=headers, timeout=300)
        self.progress = progress

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Any route below /api/v1/, with the options of `httpx`."""
        return _checked(self.http.request(method, path, **options))

    def listed(self, path: str, **query: Any) -> list[Json]:
        """Every page of a list."""
        rows, query = [], query | {"limit": 1000}
        while True:
            page = self.request("GET", path, params=query).json()
            rows += page["results"]
            if not page["next"]:
                return rows
            # Only the cursor: behind a proxy, the rest of that address may not be the one that we use.
            query["cursor"] = httpx.URL(page["next"]).params["cursor"]

    def wait(self, job: Json) -> Json:
        """Follow a job to its end, and return its result."""
        pause = 0.1
        while job["state"] != "done":
            if job["state"] == "failed":
                raise ApiError(job["error"])
            self.progress(job)
            time.sleep(pause := min(pause * 1.3, 2))
            job = self.request("GET", f"studies/{job['study']}/jobs/{job['id']}/").json()
        return job["result"]

    def studies(self) -> list[Json]:
        return self.listed("studies/")

    def study(self, slug: str) -> "Study":
        return Study(self, slug)

    def create_study(self, title: str, protocol: Place, **settings: Any) -> "Study":
        """`protocol` is a built-in one's name, or the path of a file."""
        body = {"title": title, "protocol": _protocol(protocol), **settings}
        return Study(self, self.request("POST", "studies/", json=body).json()["slug"])


class Study:
    """A method that starts a job returns when it has ended."""

    def __init__(self, client: Client, slug: str) -> None:
        self.client, self.slug, self._path = client, slug, f"studies/{slug}/"

    def call(self, method: str, route: str, /, **body: Any) -> Any:
        """Any route of the study, such as `call("POST", "gold/ask/", count=20)`."""
        reply = self.client.request(method, self._path + route, json=body or None)
        found = reply.json() if reply.content else None
        return self.client.wait(found.get("job", found)) if reply.status_code == 202 and found else found

    def status(self) -> Json:
        return self.call("GET", "status/")

    def update(self, **settings: Any) -> Json:
        return self.call("PATCH", "settings/", **settings)

    def plan(self, name: str | None = None, **settings: Any) -> Json:
        return self.call("PATCH", "plan/", settings=settings, **({"plan": name} if name else {}))

    def import_files(self, *paths: Place, **options: Any) -> Json:
        """Files, folders and zips, with the options of `vendler import`."""
        sides = {
            name: options.pop(name) for name in ("text", "documents", "time", "wordsense") if name in options
        }
        options["columns"] = [f"{field}={header}" for field, header in options.get("columns", {}).items()]
        with ExitStack() as stack:
            files = [
                (name, _upload(Path(path), stack))
                for name, group in ({"files": paths} | sides).items()
                for path in ([group] if isinstance(group, str | os.PathLike) else group)
            ]
            job = self.client.request("POST", f"{self._path}imports/", data=options, files=files).json()
        return self.client.wait(job)

    def imports(self) -> list[Json]:
        return self.client.listed(f"{self._path}imports/")

    def invite(self, name: str, role: str = "annotator", *, machine: bool = False) -> Json:
        """The new member, with their `link` and `token`."""
        return self.call("POST", "members/", name=name, role=role, machine=machine)

    def members(self) -> list[Json]:
        return self.client.listed(f"{self._path}members/")

    def items(self, **filters: Any) -> list[Json]:
        """A record for each item, with a field `final.QUESTION` for each question of its final label."""
        return [_flat(item, "final") for item in self.client.listed(f"{self._path}items/", **filters)]

    def judgements(self) -> list[Json]:
        """A record for each, with the fields `answers.QUESTION` and `confidence.QUESTION`."""
        return [_flat(one, "answers", "confidence") for one in self.client.listed(f"{self._path}judgements/")]

    def withdraw(self, keys: Iterable[str] | str | None = None, *, undo: bool = False, **filters: Any) -> int:
        """By keys or by a filter. Return how many items were changed."""
        chosen = (
            filters if keys is None else filters | {"keys": [keys] if isinstance(keys, str) else list(keys)}
        )
        return self.call("POST", "items/restore/" if undo else "items/withdraw/", **chosen)["items"]

    def statistics(self, name: str) -> Json:
        """`agreement`, `labels`, `quality` or `report`, as of this call or later."""
        path = f"{self._path}statistics/{name}/"
        if (reply := self.client.request("GET", path)).status_code == 202:
            self.client.wait(reply.json())
            reply = self.client.request("GET", path, params={"outdated": 1})
        return reply.json()

    def agreement(self) -> list[Json]:
        """A record for each question."""
        keys = ("name", "level", "alpha", "low", "high", "items", "reason")
        return [
            {key: question[key] for key in keys} for question in self.statistics("agreement")["questions"]
        ]

    def copy(self, title: str, protocol: Place | None = None, **options: Any) -> tuple["Study", Json]:
        """The next round, and what was copied, with any `unfit_gold`."""
        body = {"title": title, **options} | ({"protocol": _protocol(protocol)} if protocol else {})
        job = self.client.request("POST", f"{self._path}copy/", json=body).json()
        return Study(self.client, job["study"]), self.client.wait(job)

    def export(self, format: str, path: Place, **options: Any) -> Json:
        """A format of several files fills a new or empty folder, unless the path ends in .zip."""
        path = Path(path)
        if path.is_dir() and any(path.iterdir()):
            raise ApiError(f"{path} is a folder that is not empty. Name a new one.")
        path.parent.mkdir(parents=True, exist_ok=True)
        job = self.client.request("POST", f"{self._path}exports/", json={"format": format, **options}).json()
        result = self.client.wait(job)
        with (
            tempfile.TemporaryDirectory(dir=path.parent) as scratch,
            self.client.http.stream("GET", f"{self._path}jobs/{job['id']}/file/") as reply,
        ):
            with (made := Path(scratch, "file")).open("wb") as file:
                file.writelines(_checked(reply).iter_bytes())
            if reply.headers["Content-Disposition"].endswith('.zip"') and path.suffix.lower() != ".zip":
                with zipfile.ZipFile(made) as archive:
                    archive.extractall(made := Path(scratch, "folder"))
            made.replace(path)
        return result

    def archive(self, *, undo: bool = False) -> Json:
        return self.call("DELETE" if undo else "POST", "archive/")


def _checked(reply: httpx.Response) -> httpx.Response:
    if reply.is_success:
        return reply
    reply.read()
    if not reply.headers.get("Content-Type", "").startswith("application/json"):
        raise ApiError(f"{reply.url} answered {reply.status_code} {reply.reason_phrase}.", reply.status_code)
    errors = reply.json()
    causes = (
        f"{key}: {' '.join(map(str, why)) if isinstance(why, list) else why}" for key, why in errors.items()
    )
    raise ApiError(errors.get("detail") or " ".join(causes), reply.status_code)


def _protocol(protocol: Place) -> str:
    is_file = isinstance(protocol, os.PathLike) or protocol.endswith(".toml")
    return Path(protocol).read_text(encoding="utf-8-sig") if is_file else str(protocol)


def _upload(path: Path, stack: ExitStack) -> tuple[str, IO[bytes]]:
    """A folder goes as a zip of its name, which gives its documents the same names."""
    if not path.is_dir():
        return path.name, stack.enter_context(path.open("rb"))
    packed = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(path.rglob("*")):
            archive.write(file, Path(path.resolve().name, file.relative_to(path)))
    return f"{path.resolve().name}.zip", packed


def _flat(row: Json, *nested: str) -> Json:
    inner = {f"{name}.{key}": value for name in nested for key, value in (row[name] or {}).items()}
    return {key: value for key, value in row.items() if key not in nested} | inner
