"""The Prolific adapter."""

from annotation import moved  # noqa: F401
