"""The points at which a higher package takes part. Each adds itself in `AppConfig.ready()`."""

from collections.abc import Callable
from typing import Any

from annotation.models import Judgement, Lease, Study

# These may veto: each gets a judgement that is not yet stored, and can raise InvalidAnswer.
answer_checks: list[Callable[[Judgement], None]] = []

# Each gets a study that is about to be deleted, and can raise Conflict.
deletion_checks: list[Callable[[Study], None]] = []

# The rest only tell, and refuse nothing.

# Inside the answer's transaction, on the hottest path: do no more than enqueue a job.
after_answer: list[Callable[[Judgement], None]] = []

# After an import, or a change of settings, people or exclusions. Safe to repeat.
after_change: list[Callable[[Study], None]] = []

# Once an import's rows can be seen, outside any transaction.
after_import: list[Callable[[Study], None]] = []

# When a claim has found nothing, outside any transaction. Each returns whether it has made more slots.
when_idle: list[Callable[[Study], bool]] = []

# More keys for a lease in the API, such as the feedback that comes with rework.
lease_extras: list[Callable[[Lease], dict[str, Any]]] = []

# "module:function", imported on use. It gives the folders that hold a study's files, to be deleted.
study_folders: list[str] = []

# Every few seconds, from Celery beat or `serve`. Quick, and safe to repeat.
tick: list[Callable[[], None]] = []
