import gc

import pytest
from django.db import connection
from django.test import TransactionTestCase
from hypothesis import settings as hypothesis_settings

from tests.shared import ABSENT

pytest_plugins = [
    "tests.support.services",
    "tests.support.studies",
    "tests.support.browser",
    "tests.support.site",
    "tests.support.pilots",
]

hypothesis_settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
hypothesis_settings.load_profile("quick")

# As in Vendler's commands. At its default pace the garbage collector takes a tenth of the tests' time.
gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if connection.vendor == "postgresql":
        connection.settings_dict["PORT"] = request.getfixturevalue("postgres").port


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that skips for want of a program")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = {"db", "transactional_db", "live_server", "site"} & set(item.fixturenames)
        django_case = item.cls and issubclass(item.cls, TransactionTestCase)
        if fixtures or django_case or item.get_closest_marker("django_db"):
            item.add_marker("database")
    yield
    # The slowest go first, so that no worker is left alone with them at the end.
    items.sort(key=lambda item: not _runs_a_site(item))


def _runs_a_site(item):
    """In processes of its own. Tests that also use the test database or a browser keep their order."""
    fixtures = set(item.fixturenames)
    has_site = fixtures & {"site", "full_site", "old_site", "stack"}
    return has_site and not fixtures & {"db", "transactional_db", "chromium"}


def _refuse_skip(report, config):
    if report.skipped and config.getoption("--no-skips") and ABSENT not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"This skip could have been prevented: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _refuse_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse_skip((yield), collector.config)
