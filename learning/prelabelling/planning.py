"""What a run would send, worked out without sending or storing anything."""

import json
from dataclasses import dataclass, replace
from statistics import fmean

from django.db.models import Max

from annotation.actions.machines import check_is_machine
from annotation.actions.people import checked_name
from annotation.errors import Conflict
from annotation.models import Item, Member, Study
from annotation.protocols import Protocol, Subject
from learning.prelabelling import items, prompt
from learning.prelabelling.models import Run
from learning.prelabelling.options import Options
from learning.prelabelling.prompt import Message

# How many items the tokens are estimated from.
SAMPLE = 20


@dataclass(frozen=True)
class Plan:
    # With the machine's name filled in.
    options: Options
    machine: Member | None
    # The messages before each item, and the first item's message if there is one.
    opening: list[Message]
    first: list[Message]
    examples: list[Item]
    # Items that lack the machine's judgement, and how many of them this run asks about.
    waiting: int
    requests: int
    last_item: int
    # Estimates, for all requests together.
    tokens_in: int
    tokens_out: int
    # How the machine's answers so far were asked for otherwise. A run then needs `allow_change`.
    changes: list[str]

    @property
    def messages(self) -> list[Message]:
        return self.opening + self.first


def make_plan(study: Study, options: Options) -> Plan:
    options = replace(options, name=machine_name(options))
    protocol, machine = study.protocol, study.members.filter(name=options.name).first()
    if machine:
        check_is_machine(machine)
    last = last_run(machine)
    if last and last.options.model != options.model:
        raise Conflict(
            f"The answers of {options.name} come from the model {last.options.model}. "
            f"Give {options.model} another name."
        )
    examples = items.choose_examples(study, machine, options.examples, last.examples if last else [])
    if len(examples) < options.examples:
        raise Conflict(
            f"There are too few gold items for {options.examples} as examples: {len(examples)} with a "
            f"complete answer{f' that {options.name} has not answered' if machine else ''}. Ask for fewer"
            f"{', or give the machine another name' if machine else ''}."
        )
    shown = [(items.shown(protocol, item), reply) for item, reply in examples]
    opening = prompt.opening(protocol, study.current_guidelines().text, shown)
    waiting = items.to_ask(study, machine, [item.pk for item, _ in examples])
    count = waiting.count()
    requests = min(count, options.limit or count)
    ids = list(items.in_order(waiting, study, options.name).values_list("pk", flat=True)[:SAMPLE])
    by_id = Item.objects.select_related(*items.SENTENCES).in_bulk(ids[:requests])
    sample = [by_id[pk] for pk in ids if pk in by_id]
    asks = [prompt.item_message(protocol, items.shown(protocol, item)) for item in sample]
    each_in = prompt.estimate_tokens(opening) + fmean([prompt.estimate_tokens([ask]) for ask in asks] or [0])
    each_out = fmean([_reply_tokens(protocol, item) for item in sample] or [0])
    return Plan(
        options=options,
        machine=machine,
        opening=opening,
        first=asks[:1],
        examples=[item for item, _ in examples],
        waiting=count,
        requests=requests,
        last_item=waiting.aggregate(last=Max("pk"))["last"] or 0,
        tokens_in=round(each_in * requests),
        tokens_out=round(each_out * requests),
        changes=_changes(study, machine, last, options, opening) if machine else [],
    )


def machine_name(options: Options) -> str:
    return checked_name(options.name or options.model)


def last_run(machine: Member | None) -> Run | None:
    """The latest that stored a judgement. One that stored none has put nothing on the machine's record."""
    return machine.prelabel_runs.filter(judgements__gt=0).order_by("pk").last() if machine else None


def _reply_tokens(protocol: Protocol, item: Item) -> int:
    subject = Subject(protocol.marks, item.spans, item.tokens)
    answers = {question.name: question.rules.possible(subject)[-1:] for question in protocol.questions}
    ratings = {question.name: 1 for question in protocol.questions if question.confidence}
    return prompt.estimate_tokens([{"content": json.dumps({"answers": answers, "confidence": ratings})}])


def _changes(
    study: Study, machine: Member, last: Run | None, options: Options, opening: list[Message]
) -> list[str]:
    if last is None:
        return ["they came from an import or the API"] if machine.judgements.exists() else []
    before, then, now = last.options, Protocol.model_validate_json(last.protocol_json), study.protocol
    found = []
    if last.prompt[0] != opening[0] or any(
        getattr(then, key) != getattr(now, key) for key in ("marks", "context", "show")
    ):
        found.append("the guidelines or the protocol were worded differently")
    if before.examples != options.examples:
        found.append(f"the number of examples was {before.examples}")
    elif last.prompt[1:] != opening[1:]:
        found.append("the examples were different")
    if before.temperature != options.temperature:
        was = "left to the server" if before.temperature is None else f"{before.temperature:g}"
        found.append(f"the temperature was {was}")
    return found
