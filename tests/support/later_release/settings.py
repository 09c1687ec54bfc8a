from vendler.settings import *  # noqa: F403
from vendler.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.support.later_release"]
