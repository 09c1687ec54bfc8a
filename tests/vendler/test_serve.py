import os
import signal
import socket
from contextlib import suppress

import httpx
import psutil
import pytest

from annotation.errors import VendlerError
from tests.support.services import wait_for
from tests.support.stack import python
from vendler.server import check_address


def serve(site):
    server = site.start("django", "serve", "--port", site.port, "--workers", 1)
    wait_for(lambda: is_healthy(site) or server.poll() is not None, 120, "the server")
    assert server.poll() is None, site.log
    return server


def is_healthy(site):
    with suppress(httpx.TransportError):
        return httpx.get(f"{site.url}/health/", timeout=60).is_success
    return False


def web_process(server):
    [process] = [
        child
        for child in psutil.Process(server.pid).children()
        if any(c.status == "LISTEN" for c in child.net_connections())
    ]
    return process


def next_runner(site, attempt):
    """The process that has begun this attempt at the waiting job."""
    [mark] = wait_for(lambda: list((site.folder / "data").glob(f"attempt-{attempt}-*")), 120, "the job")
    mark.unlink()
    return psutil.Process(int(mark.name.rpartition("-")[2]))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def stop(server, send):
    """Signal the server, wait until all its processes have ended, and return its exit status."""
    children = psutil.Process(server.pid).children(recursive=True)
    assert len(children) >= 4
    send()
    status = server.wait(60)
    wait_for(lambda: all(map(has_ended, children)), 30, "the children to end")
    return status


@pytest.mark.one_database
def test_a_job_outlives_every_way_of_stopping_the_server_and_no_process_does(site):
    site.env |= {
        "DJANGO_SETTINGS_MODULE": "tests.support.later_release.settings",
        "VENDLER_TICK_SECONDS": "0.2",
        "VENDLER_SILENCE_SECONDS": "2",
    }
    python(
        site,
        """
        django.core.management.call_command("migrate", verbosity=0)
        jobs.enqueue("wait")
        jobs.enqueue("quick")
        """,
    )
    server = serve(site)
    next_runner(site, 1)
    wait_for((site.folder / "data" / "quick").exists, what="the short job, while the long one runs")
    # A terminal sends Ctrl+C to the whole group.
    assert stop(server, lambda: os.killpg(server.pid, signal.SIGINT)) == 0

    # A clean stop costs the job no attempt.
    server = serve(site)
    next_runner(site, 1).kill()
    next_runner(site, 2)
    web_process(server).kill()
    wait_for(lambda: is_healthy(site), 120, "another web process")
    assert stop(server, server.kill) == -signal.SIGKILL

    server = serve(site)
    next_runner(site, 3)
    assert stop(server, server.terminate) == 0

    (site.folder / "data" / "go").touch()
    assert (
        python(site, "jobs.run_due_jobs(); print(json.dumps(jobs.Job.objects.get(kind='wait').state))")
        == "done"
    )
    assert "Traceback" not in site.log


def test_a_port_that_is_taken_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(VendlerError, match="--port"):
        check_address("127.0.0.1", other.getsockname()[1])


@pytest.mark.parametrize("port", [0, -1, 65536])
def test_a_number_that_is_no_port_is_refused(port):
    with pytest.raises(VendlerError, match="1 to 65535"):
        check_address("127.0.0.1", port)
