"""The section on whether a machine can stand in, for a study or an uploaded table."""

from django.http import HttpRequest

from annotation.errors import InputError
from annotation.models import Study
from qc.stats.machines import wording
from qc.stats.machines.margins import MARGINS, USUAL
from qc.stats.sheets import Json

BADGES = {True: ("Can stand in", "good"), False: ("Does not pass", "bad"), None: ("No test", "")}


def section(request: HttpRequest, report: Json) -> Json:
    """What `machines.html` shows. The report has each margin's outcome, so choosing one computes nothing."""
    if not (machines := report.get("replacement")):
        return {}
    against = request.GET.get("against", USUAL)
    if against not in MARGINS:
        raise InputError(f"A machine is tested against one of {', '.join(MARGINS)}.")
    return {
        "machines": [
            machine | {"questions": [_row(question, against) for question in machine["questions"]]}
            for machine in machines
        ],
        "margins": MARGINS,
        "against": against,
        "left_out": list(wording.left_out(machines)),
    }


def study_section(request: HttpRequest, study: Study, report: Json) -> Json:
    """With the names that a manager knows in place of pseudonyms."""
    machines = report.get("replacement", ())
    members = study.members.filter(pseudonym__in=[machine["name"] for machine in machines])
    names = dict(members.values_list("pseudonym", "name"))
    named = [machine | {"name": names.get(machine["name"], machine["name"])} for machine in machines]
    return section(request, {"replacement": named})


def _row(question: Json, against: str) -> Json:
    row = question | question["against"][against]
    word, tone = BADGES[row["passed"]]
    differences = wording.differences(row)
    return row | {"word": word, "tone": tone, "closeness": wording.closeness(row), "differences": differences}
