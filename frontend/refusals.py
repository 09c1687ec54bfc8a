from collections.abc import Iterator
from contextlib import contextmanager

from django.forms import BaseForm

from annotation.errors import VendlerError


@contextmanager
def shown_at(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Make an action's refusal an error of the form, which is then drawn again with what was typed."""
    try:
        yield
    except VendlerError as error:
        form.add_error(field, str(error))
