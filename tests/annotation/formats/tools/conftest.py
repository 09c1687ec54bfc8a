import pytest

from tests.support.transfer import Desk


@pytest.fixture
def desk(db, tmp_path):
    return Desk(tmp_path)
