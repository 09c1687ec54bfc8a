"""Absolute addresses, for commands and jobs, which have no request to take them from."""

from django.conf import settings


def site_url() -> str:
    """VENDLER_URL, else where `serve` last listened."""
    last = settings.DATA / "address"
    return settings.SITE_URL or (last.read_text() if last.exists() else "http://127.0.0.1:8000")


def remember_address(url: str) -> None:
    (settings.DATA / "address").write_text(url)


def join_url(secret: str) -> str:
    return f"{site_url()}/join/{secret}/"
