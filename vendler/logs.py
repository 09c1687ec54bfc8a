"""Keeping links' secrets out of the log."""

from logging import LogRecord


def route_for_path(record: LogRecord) -> bool:
    """A filter that names the route of a failed request where its path is a key to the site."""
    request = getattr(record, "request", None)
    match = getattr(request, "resolver_match", None)
    if request and match and {"secret", "token"} & match.kwargs.keys():
        record.msg, record.args = record.getMessage().replace(request.path, f"/{match.route}"), ()
    return True
