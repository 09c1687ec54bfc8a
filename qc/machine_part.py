"""A machine's part in final labels, where the manager has given it one."""

from django.db.models import Exists, OuterRef, QuerySet

from annotation.actions.machine_uses import counts_votes
from annotation.formats.records import FinalLabel, ItemRecord, JudgementRecord
from annotation.models import Judgement, Level, Member, Study
from annotation.models.work import COUNTED, FIRST_ROUND, MACHINE
from annotation.sql import bulk
from annotation.suggesting import SUGGESTED


def voter_of(study: Study) -> Member | None:
    """The machine whose answer counts as one in asking until sure."""
    return study.voting_machine if study.voting_machine_id and counts_votes(study) else None


def votes_of(voter: Member, item_ids: list[int]) -> QuerySet[Judgement]:
    """It has none beside someone who saw a suggestion, or its answer might count twice."""
    led = Judgement.stored.filter(item=OuterRef("item"), standing__in=COUNTED, notes__has_key=SUGGESTED)
    own = Judgement.objects.filter(FIRST_ROUND, item__in=bulk.ids(item_ids), member=voter, standing=MACHINE)
    return own.filter(~Exists(led))


def answer_of(item: ItemRecord, machine: Member) -> JudgementRecord | None:
    own = (j for j in item.judgements if (j.standing, j.level) == (MACHINE, Level.ANNOTATION))
    return next((judgement for judgement in own if judgement.annotator == machine.pseudonym), None)


class MachinePart:
    """For records under pseudonyms."""

    def __init__(self, study: Study) -> None:
        self.voter, self.labeller = voter_of(study), study.labelling_machine

    def vote(self, item: ItemRecord) -> JudgementRecord | None:
        """As `votes_of`, for a record."""
        if self.voter and not any(SUGGESTED in j.notes and j.standing in COUNTED for j in item.judgements):
            return answer_of(item, self.voter)
        return None

    def label(self, item: ItemRecord) -> FinalLabel | None:
        """For an item that no person has labelled."""
        if item.handed_over and self.labeller and (given := answer_of(item, self.labeller)):
            return FinalLabel(given.answers, "machine", notes={"machine": given.annotator})
        return None
