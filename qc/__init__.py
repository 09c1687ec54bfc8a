"""Quality control: final labels, agreement, screening, inspection and audits."""

from annotation import moved  # noqa: F401
