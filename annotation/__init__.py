"""Studies, members, the corpus, the queue, judgements and jobs."""

from annotation import moved  # noqa: F401
