import os
import time

from django.apps import AppConfig
from django.conf import settings


class LaterRelease(AppConfig):
    name = "tests.support.later_release"

    def ready(self):
        from annotation import jobs

        jobs.handlers["wait"] = jobs.Handler(f"{__name__}:wait", "bulk")
        jobs.handlers["quick"] = jobs.Handler(f"{__name__}:quick")


def wait(job):
    """Name the process that runs this attempt, and go on once the file `go` exists."""
    (settings.DATA / f"attempt-{job.attempts}-{os.getpid()}").touch()
    while not (settings.DATA / "go").exists():
        time.sleep(0.05)


def quick(job):
    (settings.DATA / "quick").touch()
