import pytest

from tests.support.model_server import KEY, ModelServer


@pytest.fixture
def server(monkeypatch):
    stand_in = ModelServer()
    monkeypatch.setenv("OPENAI_BASE_URL", stand_in.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    yield stand_in
    stand_in.stop()
