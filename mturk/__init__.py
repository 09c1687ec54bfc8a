"""The Amazon Mechanical Turk adapter."""

from annotation import moved  # noqa: F401
