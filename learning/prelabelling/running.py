"""Carrying out a run: a few requests are out at a time, and each reply is stored as it comes."""

import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef

from annotation import jobs
from annotation.errors import Conflict, VendlerError
from annotation.models import Item, Job
from annotation.models.corpus import IN_USE
from learning.prelabelling import items, server
from learning.prelabelling.client import Client, Outcome, connect
from learning.prelabelling.models import Failure, Run
from learning.prelabelling.prompt import item_message
from learning.prelabelling.recording import Ended, Recorder, own_turn
from learning.prelabelling.schema import reply_schema

Progress = Callable[[float, str], None]

# After this long a job goes to the back of its queue, so that training does not wait for a long run.
SLICE_SECONDS = 60
BEAT_SECONDS = 1
# How many items' ids are held at a time.
BATCH = 1000
# So many requests in a row without a reply stop the run: before the server's first reply, and after it.
PATIENCE_AT_FIRST, PATIENCE = 5, 20
# After a rate limit, one more request may be out for every so many replies.
RECOVERY = 20


def work_in_job(job: Job) -> dict[str, Any]:
    runs = Run.objects.filter(pk=job.arguments["run"])
    if (run := runs.first()) and not work(run, partial(jobs.report_progress, job), SLICE_SECONDS):
        raise jobs.RetryLater(0, _step(run))
    if stopped := runs.filter(state=Run.State.STOPPED).first():
        raise Conflict(stopped.error)
    return dict(runs.values("judgements", "failed").first() or {})


def work(run: Run, progress: Progress | None = None, seconds: float = math.inf) -> bool:
    """Go on with the run for about this long. Return whether it has ended. Its row says how."""
    if not own_turn(run).update(turn=run.turn + 1):
        return True
    run.refresh_from_db()
    try:
        where = server.required()
        with connect(where, run.options, reply_schema(run.study.protocol), run.structured) as client:
            if not Asker(run, client, Recorder(run, where)).go(progress, time.monotonic() + seconds):
                return False
        own_turn(run).update(state=Run.State.DONE)
    except Ended:
        pass
    except VendlerError as error:
        own_turn(run).update(state=Run.State.STOPPED, error=str(error))
    return True


class Asker:
    def __init__(self, run: Run, client: Client, recorder: Recorder) -> None:
        self.run, self.client, self.recorder, self.options = run, client, recorder, run.options
        self.next_ids: deque[int] = deque()
        self.is_exhausted = False
        self.out: dict[Future[Outcome], Item] = {}
        # How many requests may be out.
        self.window: float = self.options.concurrency
        # Requests since the last reply that got none, and the last one's problem.
        self.unanswered, self.problem = 0, ""
        # The last request met a rate limit.
        self.is_limited = False
        # The item that went out when only one might, so that going slower cannot help it.
        self.sent_alone: int | None = None

    def go(self, progress: Progress | None, until: float) -> bool:
        """Return whether no item is left."""
        run, next_beat, has_time = self.run, 0.0, True
        while True:
            if time.monotonic() >= next_beat:
                self.recorder.check()
                if progress:
                    progress(run.asked / max(run.requests, 1), _step(run))
                next_beat = time.monotonic() + BEAT_SECONDS
            is_hopeless = self.unanswered >= (PATIENCE if self.client.has_replied else PATIENCE_AT_FIRST)
            if has_time and not is_hopeless:
                self._send()
            if not self.out:
                break
            done, _ = wait(self.out, BEAT_SECONDS, FIRST_COMPLETED)
            # Replies are paid for, so they are stored before a problem can stop the run.
            for request in sorted(done, key=lambda request: request.result().is_fatal):
                self._take(self.out.pop(request), request.result())
            # A slice outlasts a row of problems, since the next would start counting them anew.
            has_time = time.monotonic() < until or self.unanswered > 0 or self.is_limited
        never_answered = self.unanswered and not self.client.has_replied and run.machine is None
        if is_hopeless or never_answered:
            requests = f"{self.unanswered} requests in a row" if self.unanswered > 1 else "the request"
            raise Conflict(f"The server gave no answer to {requests}. {self.problem}")
        return has_time or run.asked >= run.requests

    def _send(self) -> None:
        run, protocol = self.run, self.run.study.protocol
        while len(self.out) < min(int(self.window), run.requests - run.asked) and (item := self._next_item()):
            message = item_message(protocol, items.shown(protocol, item))
            self.out[self.client.ask([*run.prompt, message])] = item
            self.sent_alone = item.pk if self.window < 2 else None

    def _next_item(self) -> Item | None:
        """Each is read just before it is sent, so that one which has been withdrawn is not."""
        while self.next_ids or self._find_more():
            found = Item.objects.filter(IN_USE, pk=self.next_ids.popleft()).select_related(*items.SENTENCES)
            if item := found.first():
                return item
        return None

    def _find_more(self) -> bool:
        if not self.is_exhausted:
            run = self.run
            failed = run.failures.filter(item=OuterRef("pk"))
            left = items.to_ask(run.study, run.machine, run.examples).filter(~Exists(failed))
            left = left.filter(pk__lte=run.last_item).exclude(pk__in=[item.pk for item in self.out.values()])
            ordered = items.in_order(left, run.study, run.name)
            self.next_ids.extend(ordered.values_list("pk", flat=True)[:BATCH])
            self.is_exhausted = len(self.next_ids) < BATCH
        return bool(self.next_ids)

    def _take(self, item: Item, outcome: Outcome) -> None:
        if outcome.is_fatal:
            raise Conflict(outcome.problem)
        self.is_limited = outcome.is_rate_limit
        if self.is_limited and item.pk != self.sent_alone:
            # The library's retries did not help, so fewer requests go out at once, and this one goes again.
            self.window = max(self.window / 2, 1)
            self.next_ids.appendleft(item.pk)
            return
        if not outcome.problem:
            self.unanswered, self.run.structured = 0, self.client.structured
            self.window = min(self.window + 1 / RECOVERY, self.options.concurrency)
        elif not self._has_failed_alike(item, outcome):
            self.unanswered, self.problem = self.unanswered + 1, outcome.problem
        self.recorder.record(item, outcome)

    def _has_failed_alike(self, item: Item, outcome: Outcome) -> bool:
        """Such an item may be too long for a server that has answered others, and says nothing of it."""
        earlier = Failure.objects.filter(item=item, run__name=self.run.name, reason=outcome.problem)
        return self.run.machine is not None and earlier.exists()


def _step(run: Run) -> str:
    return f"{run.asked:,} of {run.requests:,} items" + (f", {run.failed:,} failed" if run.failed else "")
