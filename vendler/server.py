"""The web server and, where there is no Redis, the child processes that run jobs."""

import ipaddress
import logging
import multiprocessing
import os
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

import django
from django.conf import settings
from django.db import DatabaseError, connections

from annotation.errors import VendlerError

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.3


def check_address(host: str, port: int) -> str:
    """The site's address, if it can listen there. Granian would share a port that is taken."""
    try:
        family, *_, address = socket.getaddrinfo(
            host, port, socket.AF_UNSPEC if ":" in host else socket.AF_INET
        )[0]
        socket.create_server((str(address[0]), port), family=family).close()
    except (OSError, OverflowError) as error:
        raise VendlerError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with --port."
        ) from error
    shown = "127.0.0.1" if host == "0.0.0.0" else f"[{host}]" if ":" in host else host
    return f"http://{shown}:{port}"


def serve(host: str, port: int, workers: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    from annotation.jobs import QUEUES

    address = host if ":" in host else socket.gethostbyname(host)
    if not settings.SITE_URL and not ipaddress.ip_address(address).is_loopback:
        # Colleagues will use a name or address of this machine that we cannot know.
        os.environ.setdefault("VENDLER_ALLOWED_HOSTS", "*")
    connections.close_all()
    # Fresh interpreters, which inherit no connection or thread.
    multiprocessing.set_start_method("spawn", force=True)
    for queue in () if settings.REDIS_URL else QUEUES:
        threading.Thread(target=_keep_running, args=(queue,), daemon=True).start()
    Granian(
        "vendler.wsgi:application",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=4,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    ).serve(target_loader=_load_application)


def _load_application(target: str) -> Callable[..., Any]:
    from vendler.wsgi import application

    _end_with_parent()
    return application


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _keep_running(queue: str) -> None:
    while threading.main_thread().is_alive():
        runner = multiprocessing.Process(target=_run_jobs, args=(queue,), daemon=True)
        runner.start()
        runner.join()
        time.sleep(1)


def _run_jobs(queue: str) -> None:
    _end_with_parent()
    django.setup()
    from annotation import jobs

    if queue == "default":
        threading.Thread(target=_repeat, args=(jobs.tick, settings.JOB_TICK_SECONDS), daemon=True).start()
    _repeat(lambda: jobs.run_due_jobs(queue), POLL_SECONDS)


def _repeat(step: Callable[[], object], seconds: float) -> None:
    try:
        while True:
            try:
                step()
            except DatabaseError as error:
                logger.warning("Jobs wait for the database: %s", error)
                connections.close_all()
            time.sleep(seconds)
    except KeyboardInterrupt:
        pass
