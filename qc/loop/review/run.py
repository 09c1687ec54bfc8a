"""What the steps of one advance share."""

import random
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from django.db import transaction

from annotation.actions.studies import lock_study
from annotation.errors import Conflict
from annotation.models import Judgement, Level, Study
from annotation.sql import bulk
from annotation.sql.pacing import GiveWay, go_on
from qc.loop.models import Draw, Feedback, Lot, Sample, plan_of
from qc.loop.review.cases import Case, Given, load_cases
from qc.loop.review.staffing import Staff


class Run:
    def __init__(self, study: Study, give_way: GiveWay = go_on) -> None:
        self.study, self.give_way = study, give_way
        self.plan = plan_of(study)
        self.staff = Staff(study, give_way)

    def cases(self, item_ids: Iterable[int]) -> dict[int, Case]:
        return load_cases(self.study.protocol, self.plan, item_ids)

    def draw(self, level: str, population: Collection[int], size: int, **fields: object) -> Sample:
        """Store a seeded simple random sample of these items."""
        sample = Sample(study=self.study, level=level, population=len(population), **fields)
        sample.seed = f"{self.study.seed}:{level}:{sample.lot_id or 0}:{sample.round}"
        sample.size = min(size, len(population))
        return store(sample, random.Random(sample.seed).sample(sorted(population), sample.size))

    @contextmanager
    def moving(self, lot: Lot, phase: str, round_: int | None = None) -> Iterator[None]:
        """The transaction in which a lot enters a phase, so that what it draws or decides happens once."""
        with transaction.atomic():
            lock_study(self.study)
            unmoved = Lot.objects.filter(pk=lot.pk, phase=lot.phase, round=lot.round)
            lot.phase, lot.round = phase, round_ or lot.round
            if not unmoved.update(phase=lot.phase, round=lot.round):
                raise Conflict("Another run of the quality loop got here first.")
            yield
        self.give_way()

    def adjudicating(self, item_ids: Collection[int]) -> bool:
        """Whether any of these items waits for a ruling."""
        referred = self.study.referrals.filter(item__in=item_ids).values_list("item", flat=True)
        return bool(self.staff.ask(Level.ADJUDICATION, list(referred)))


def store(sample: Sample, item_ids: Iterable[int]) -> Sample:
    sample.save()
    # Sorted, so that the database reads each page of the items' index once.
    bulk.insert(Draw, ["item_id"], [(item,) for item in sorted(item_ids)], sample_id=sample.pk)
    return sample


def drawn(lot: Lot, level: str, **conditions: object) -> list[int]:
    """The items in the lot's samples at this level, less those whose judgement was set aside since."""
    samples = {f"item__draws__sample__{name}": value for name, value in conditions.items()}
    judgements = lot.judgements().filter(
        item__draws__sample__lot=lot, item__draws__sample__level=level, **samples
    )
    return sorted(judgements.values_list("item", flat=True))


def unsampled(lot: Lot) -> list[int]:
    taken = set(Draw.objects.filter(sample__lot=lot).values_list("item", flat=True))
    return [item for item in lot.judgements().values_list("item", flat=True) if item not in taken]


def lock_answers(level: str, item_ids: Collection[int]) -> None:
    """The loop has acted on these answers, so their authors can no longer undo them."""
    Judgement.stored.filter(item__in=item_ids, level=level, locked=False).update(locked=True)


def send_feedback(judgements: Iterable[Given]) -> None:
    rows = [Feedback(judgement_id=given.id, member_id=given.member) for given in judgements]
    Feedback.objects.bulk_create(rows, ignore_conflicts=True)
