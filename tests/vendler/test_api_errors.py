"""Whatever goes wrong under /api/, a script gets JSON. Pages keep their pages."""

import pytest

from tests.support.studies import api, signed_in


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/api/v1/nothing/", {}, 404),
        ("POST", "/api/v1/leases/one/answer/", {}, 404),
        ("GET", "/api/v2/studies/study/", {}, 404),
        ("GET", "/api/v1/studies/study/history/?before=%00", {}, 400),
        ("DELETE", "/api/v1/studies/study/", {}, 405),
        ("POST", "/api/v1/schema/", {}, 405),
        ("GET", "/api/v1/schema/", {"Accept": "text/html"}, 406),
        ("GET", "/api/v1/studies/study/", {"Host": "elsewhere.invalid"}, 400),
    ],
)
def test_a_refusal_is_json(annotator, method, path, headers, status):
    reply = signed_in(annotator).generic(method, path, headers=headers)
    assert (reply.status_code, reply["Content-Type"]) == (status, "application/json")
    assert reply.json()["detail"]


def test_a_server_error_is_json_and_is_logged_but_not_shown(manager, monkeypatch, caplog):
    def fail(study):
        raise RuntimeError("a secret cause")

    monkeypatch.setattr("annotation.models.Study.current_guidelines", fail)
    script, browser = api(manager), signed_in(manager)
    script.raise_request_exception = browser.raise_request_exception = False
    reply = script.get("/api/v1/studies/study/guidelines/")
    assert (reply.status_code, list(reply.json())) == (500, ["detail"])
    assert "a secret cause" in caplog.text
    assert "a secret cause" not in reply.text
    for path, status in [("/studies/study/guidelines/edit/", 500), ("/nothing/", 404)]:
        page = browser.get(path)
        assert (page.status_code, page["Content-Type"]) == (status, "text/html; charset=utf-8")
