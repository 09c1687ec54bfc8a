"""Paid work, the same on every platform."""

from annotation import moved  # noqa: F401
