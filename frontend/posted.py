"""What views do alike with a posted form."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.forms import BaseForm
from django.http import HttpRequest

from annotation.errors import VendlerError


def posted_ids(request: HttpRequest, name: str) -> list[int]:
    """The row ids under this name, without any value that is no number or too long for the database."""
    return [int(pk) for pk in request.POST.getlist(name) if pk.isdecimal() and len(pk) < 19]


@contextmanager
def shown_at(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Make an action's refusal an error of the form, which is then drawn again with what was typed."""
    try:
        yield
    except VendlerError as error:
        form.add_error(field, str(error))
