"""Where a higher package offers a ranker for guided inspection."""

import logging
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name

from annotation.models import Study

logger = logging.getLogger(__name__)

# "module:function", added in `AppConfig.ready()`; the last one is used. It takes a study and ids of its
# judgements, and returns by id how likely each is to be wrong. It runs in a job, outside any transaction.
rankers: list[str] = []


def suspicion(study: Study, judgement_ids: Sequence[int]) -> Mapping[int, float]:
    """Empty when there is no ranker or it cannot tell yet. The whole sample is then random."""
    if not rankers or not judgement_ids:
        return {}
    try:
        return resolve_name(rankers[-1])(study, judgement_ids)
    except Exception:  # Inspection must go on without it.
        logger.exception("The ranker failed on the study %s", study.slug)
        return {}
