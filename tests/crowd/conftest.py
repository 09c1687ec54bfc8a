from functools import partial
from types import SimpleNamespace

import pytest

from tests.crowd import paid
from tests.crowd.stand_ins import mturk, prolific  # noqa: F401

OPERATIONS = {
    "mturk": {
        "publish": "CreateHIT",
        "list": "ListAssignmentsForHIT",
        "approve": "ApproveAssignment",
        "bonus": "SendBonus",
    },
    "prolific": {
        "publish": "create_study",
        "list": "list_submissions",
        "approve": "move_submission",
        "bonus": "pay_bonuses",
    },
}


@pytest.fixture(params=["mturk", "prolific"])
def platform(request):
    """Either stand-in, behind the same few names."""
    name = request.param
    stand_in = request.getfixturevalue(name)
    return SimpleNamespace(
        name=name,
        stand_in=stand_in,
        paid=stand_in.market.paid,
        postings=stand_in.market.hits if name == "mturk" else stand_in.market.studies,
        visit=partial(getattr(paid, f"on_{name}"), stand_in),
        fail=lambda step, *faults: stand_in.fail(OPERATIONS[name][step], *faults),
    )
