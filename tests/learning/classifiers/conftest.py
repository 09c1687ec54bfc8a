import pytest


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path):
    settings.DATA = tmp_path / "in-process"
    settings.DATA.mkdir()
