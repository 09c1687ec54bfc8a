"""Storing what came of each request, for as long as the run may go on."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.access import require_unarchived, require_undeleted
from annotation.actions.machines import add_machine, store_machine_answer
from annotation.actions.studies import lock_study
from annotation.errors import Conflict, InvalidAnswer
from annotation.models import Item, Study
from annotation.models.corpus import IN_USE
from learning.prelabelling.client import Outcome
from learning.prelabelling.models import Failure, Run
from learning.prelabelling.planning import last_run
from learning.prelabelling.replies import Unreadable, read_reply
from learning.prelabelling.server import Server

MOST_REASON, MOST_REPLY, MOST_SERVED = 500, 2000, 10
TALLIES = ("machine", "judgements", "failed", "tokens_in", "tokens_out", "structured", "served")
Cause = Failure.Cause


class Ended(Exception):
    """The run was cancelled, deleted or taken over."""


class Recorder:
    def __init__(self, run: Run, server: Server) -> None:
        self.run, self.server, self.options = run, server, run.options
        last = last_run(run.machine)
        self.served_before = last.served if last else []

    def check(self) -> None:
        """Give a sign of life. Raises Ended, or a VendlerError that says why the run must stop."""
        run = self.run
        if not own_turn(run).update(heartbeat=timezone.now()):
            raise Ended
        if not (study := Study.objects.filter(pk=run.study_id).first()):
            raise Ended
        require_undeleted(study)
        require_unarchived(study)
        if study.paused and not run.began_paused:
            raise Conflict("The study was paused. A run that you start now goes on in spite of the pause.")
        if (study.protocol_json, study.guidelines_version) != (run.protocol_json, run.guidelines_version):
            raise Conflict("The guidelines or the protocol were edited, so the prompt is out of date.")

    @transaction.atomic
    def record(self, item: Item, outcome: Outcome) -> None:
        """A judgement or a failure, with the run's counts, so that a kill leaves them in step."""
        run = self.run
        if run.machine is None:
            lock_study(run.study)  # Adding the machine takes this lock, which comes before the run's.
        self.check()
        run.tokens_in += outcome.tokens_in
        run.tokens_out += outcome.tokens_out
        if Item.objects.filter(IN_USE, pk=item.pk).exists():
            self._judge(item, outcome)
        own_turn(run).update(**{field: getattr(run, field) for field in TALLIES})

    def _judge(self, item: Item, outcome: Outcome) -> None:
        if outcome.problem:
            self._fail(item, outcome, Cause.TIMEOUT if outcome.is_timeout else Cause.SERVER, outcome.problem)
            return
        self._note_model(outcome.model)
        if outcome.finish in ("length", "content_filter"):
            by = "the limit on its length" if outcome.finish == "length" else "the server's content filter"
            self._fail(item, outcome, Cause.TRUNCATED, f"The reply was cut off by {by}.")
            return
        try:
            self._store(item, outcome)
        except Unreadable as error:
            self._fail(item, outcome, Cause.UNREADABLE, str(error))
        except InvalidAnswer as error:
            self._fail(item, outcome, Cause.INVALID, str(error))

    @transaction.atomic
    def _store(self, item: Item, outcome: Outcome) -> None:
        run = self.run
        answers, confidence = read_reply(run.study.protocol, outcome.text)
        machine = run.machine or add_machine(run.study, run.name)
        machine.study = run.study  # As `check` has just found it.
        notes = {"model": self.options.model, "run": run.pk}
        stored = store_machine_answer(
            machine, item, answers, confidence, notes=notes, seconds=outcome.seconds
        )
        run.machine = machine
        # A script with the machine's token may have been first.
        run.judgements += stored.notes.get("run") == run.pk

    def _fail(self, item: Item, outcome: Outcome, cause: str, reason: str) -> None:
        scrubbed = self.server.scrubbed
        self.run.failures.create(
            item=item,
            cause=cause,
            reason=scrubbed(reason, MOST_REASON),
            reply=scrubbed(outcome.text, MOST_REPLY),
        )
        self.run.failed += 1

    def _note_model(self, model: str) -> None:
        """A local server answers with whatever it has loaded, and a hosted name moves to newer versions."""
        run = self.run
        if not model or model in run.served:
            return
        known = run.served + self.served_before
        if known and model not in known and not self.options.allow_change:
            raise Conflict(
                f"The server now answers with the model {model}, and did with {known[0]} before. "
                "Give the next run another name (--name), or allow the change (--allow-change)."
            )
        run.served = [*run.served, model][:MOST_SERVED]


def own_turn(run: Run) -> QuerySet[Run]:
    """The run's row, unless it has ended or another process has taken it up."""
    return Run.objects.filter(pk=run.pk, state=Run.State.RUNNING, turn=run.turn)
