from django.db import models
from django.utils import timezone


class Receipt(models.Model):
    """A form that has arrived, and the reply that it got. See `frontend.resending`."""

    # Digests: of the address and all that was sent, and of the address and the browser.
    content = models.CharField(max_length=64, unique=True)
    sender = models.CharField(max_length=64)
    # None while the view is at work.
    reply = models.JSONField(null=True)
    created = models.DateTimeField(default=timezone.now)
