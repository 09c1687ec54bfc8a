"""A study's table with its machines' answers and its gold beside it."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q

from annotation.errors import InputError
from annotation.models import Gold, Judgement, Member, Study
from annotation.models.work import CURRENT, FIRST_ROUND
from annotation.protocols import cells
from annotation.words import column_key
from qc.agreement.tables import study_table
from qc.stats.machines.answers import MachineAnswers
from qc.stats.machines.naming import nobody_called
from qc.stats.scales import Level, listed
from qc.stats.table import Table

MACHINE = Judgement.Standing.MACHINE


def table_with_machines(
    study: Study,
    named: Sequence[str] = (),
    *,
    rework: bool = False,
    level: Level | None = None,
    names: bool = False,
) -> Table:
    """As `study_table`. The members in `named`, by name or pseudonym, count as machines too, and are
    reported under that spelling.
    """
    person = "name" if names else "pseudonym"
    chosen = {_member_called(study, name).pk: name for name in named}
    table = study_table(study, rework=rework, level=level, names=names, without=chosen)
    labelling = study.members.filter(
        Exists(Judgement.objects.filter(member=OuterRef("pk"), standing=MACHINE))
    )
    machines = dict(labelling.order_by("pk").values_list("pk", person)) | chosen
    if not machines:
        return table

    protocol, answers = study.protocol, MachineAnswers()
    for name in machines.values():
        answers.enrol(name)
    # A machine's judgements keep their standing when their item is withdrawn.
    in_use = Judgement.objects.filter(FIRST_ROUND, study=study, item__withdrawn="")
    given = in_use.filter(Q(standing=MACHINE) | Q(standing=CURRENT, member__in=chosen), member__in=machines)
    rows = given.values_list("item__key", "member", "answers", "notes")
    for key, member, values, notes in rows.iterator(5000):
        if notes.get("example"):
            answers.mark_example(key, machines[member])
            continue
        for column, question, value, _ in cells(protocol, values):
            answers.add(key, machines[member], column, value if question.rules.is_voted else "")
    gold = Gold.objects.filter(item__study=study, item__withdrawn="")
    for key, values in gold.values_list("item__key", "answers").iterator(5000):
        for column, question, value, _ in cells(protocol, values):
            answers.add_gold(key, column, value if question.rules.is_voted else "")
    helped = in_use.filter(standing=CURRENT, notes__has_key="suggested")
    for key, name in helped.values_list("item__key", f"member__{person}").iterator(5000):
        answers.mark_suggested(key, name)
    answers.join(table)
    return table


def _member_called(study: Study, name: str) -> Member:
    members = list(study.members.all())
    found = (
        [member for member in members if member.name == name]
        or [member for member in members if member.pseudonym == name]
        or [m for m in members if column_key(name) in (column_key(m.name), column_key(m.pseudonym))]
    )
    if len(found) > 1:
        raise InputError(f"The machine {name!r:.80} could be {listed(m.name for m in found)}. Spell it so.")
    if not found:
        raise InputError(f"There is {nobody_called(name, (member.name for member in members))}")
    return found[0]
