"""Mistakes that a user can make. HTTP and the command line each map them once."""


class VendlerError(Exception):
    """A failure whose message is written for the user."""

    status = 400


class InputError(VendlerError):
    """A file or value that cannot be used, with its place where it has one."""

    def __init__(self, message: str, source: str | None = None, line: int | None = None) -> None:
        place = ", ".join(part for part in (source, f"line {line}" if line else None) if part)
        super().__init__(f"{place}: {message}" if place else message)


class InvalidAnswer(VendlerError):
    """Answers that the protocol refuses. `errors` holds the reasons by question."""

    def __init__(self, errors: dict[str, list[str]]) -> None:
        self.errors = errors
        super().__init__(" ".join(f"{name}: {' '.join(texts)}" for name, texts in errors.items()))


class NotAllowed(VendlerError):
    status = 403


class NotFound(VendlerError):
    status = 404


class Conflict(VendlerError):
    """The request is well formed, but the stored state rules it out."""

    status = 409
