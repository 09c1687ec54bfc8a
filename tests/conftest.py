import pytest
from django.db import connection
from hypothesis import settings as hypothesis_settings

pytest_plugins = [
    "tests.support.browser",
    "tests.support.services",
    "tests.support.site",
    "tests.support.studies",
]

hypothesis_settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
hypothesis_settings.load_profile("quick")


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if connection.vendor == "postgresql":
        connection.settings_dict["PORT"] = request.getfixturevalue("postgres").port
