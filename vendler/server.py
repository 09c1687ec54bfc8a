"""The web server and, where there is no Redis, the child processes that run jobs."""

import ipaddress
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import django
from django.conf import settings
from django.db import Error, connections

from annotation.errors import VendlerError

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.3
# How long requests and jobs get to wind up when the server stops.
GRACE_SECONDS = 4


def check_address(host: str, port: int) -> str:
    """The site's URL. Refuses a port that is taken, which the web server, Granian, would silently share."""
    if not 0 < port < 65536:
        raise VendlerError(f"A port is a number from 1 to 65535, not {port}.")
    wanted = socket.AF_UNSPEC if ":" in host else socket.AF_INET
    try:
        family, *_, address = socket.getaddrinfo(host, port, wanted)[0]
        socket.create_server((str(address[0]), port), family=family).close()
    except (OSError, UnicodeError) as error:
        raise VendlerError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with --host or --port."
        ) from error
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{shown}]:{port}" if ":" in shown else f"http://{shown}:{port}"


def serve(host: str, port: int, workers: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    address = host if ":" in host else socket.gethostbyname(host)
    if not settings.SITE_URL and not os.environ.get("VENDLER_ALLOWED_HOSTS"):
        # Colleagues will use a name or address of this machine that we cannot know.
        os.environ["VENDLER_ALLOWED_HOSTS"] = host if ipaddress.ip_address(address).is_loopback else "*"
    connections.close_all()
    # Fresh interpreters, which inherit no connection or thread.
    multiprocessing.set_start_method("spawn", force=True)
    server = Granian(
        "vendler.wsgi:application",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=4,
        # Granian counts idle keep-alive connections too, and every open work page holds one.
        backpressure=4096,
        respawn_failed_workers=True,
        workers_kill_timeout=GRACE_SECONDS,
        log_level=LogLevels.error,
    )
    with _job_runners(() if settings.REDIS_URL else settings.JOB_QUEUES):
        server.serve(target_loader=_load_application)


def _load_application(target: str) -> Callable[..., Any]:
    _become_child()
    from vendler.wsgi import application

    return application


def _become_child() -> None:
    """Leave Ctrl+C to the parent, and end with it, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _job_runners(queues: Sequence[str]) -> Iterator[None]:
    """One process for each queue, replaced if it dies."""
    stopped = threading.Event()

    def keep_running(queue: str) -> None:
        while not stopped.is_set():
            runner = multiprocessing.Process(target=_run_jobs, args=(queue,))
            runner.start()
            while not stopped.wait(1) and runner.is_alive():
                pass
            runner.terminate()
            runner.join(GRACE_SECONDS)
            runner.kill()

    keepers = [threading.Thread(target=keep_running, args=(queue,)) for queue in queues]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopped.set()
        for keeper in keepers:
            keeper.join()


def _run_jobs(queue: str) -> None:
    _become_child()
    django.setup()
    from annotation import jobs

    # Turn SIGTERM into an exception, on which a running job goes straight back into its queue.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if queue == "training" and hasattr(os, "nice"):
        os.nice(15)  # Annotators come first.
    if queue == "default":
        threading.Thread(target=_repeat, args=(jobs.tick, settings.JOB_TICK_SECONDS), daemon=True).start()
    _repeat(lambda: jobs.run_next_job(queue), POLL_SECONDS)


def _repeat(step: Callable[[], object], seconds: float) -> None:
    """Call `step` for ever, with a pause whenever it found nothing to do."""
    while True:
        try:
            if not step():
                time.sleep(seconds)
        except Error as error:
            logger.warning("Jobs wait for the database: %s", error)
            connections.close_all()
            time.sleep(max(seconds, 1))
