import json

from django.db import transaction
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from annotation.models import Document, Judgement
from annotation.sql import bulk
from tests.support.studies import add_member

# What COPY, SQL and the drivers give a meaning to.
AWKWARD = st.lists(st.sampled_from([*"\\\t\n\r\x0b\u2028 '\"%?.,Né😀", "\\N", "\\.", "%s", "None"])).map(
    "".join
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(AWKWARD, unique=True))
@example(["\\N", "None", "", "a\n\\.\nb"])
@example([str(number) for number in range(bulk.CHUNK + 1)])
def test_any_text_is_stored_as_it_is_under_the_id_that_comes_back(study, names):
    with transaction.atomic():
        ids = bulk.insert(Document, ["name"], [(name,) for name in names], study_id=study.pk)
        stored = Document.stored.filter(intake=None, name__in=bulk.texts(names)).values_list("pk", "name")
        assert dict(stored) == dict(zip(ids, names, strict=True))
        transaction.set_rollback(True)


def test_other_columns_take_shared_values_or_defaults_and_none_is_null(study):
    items, notes = list(study.items.values_list("pk", flat=True)), {"why": 'a "b"\t\\'}
    rows = [
        (item, json.dumps({"n": item}), seconds) for item, seconds in zip(items, [1.5, None, 0], strict=True)
    ]
    shared = {"study_id": study.pk, "member_id": add_member(study).pk, "notes": notes}
    bulk.append(Judgement, ["item_id", "answers", "seconds"], rows, **shared)
    fields = ("answers", "seconds", "notes", "confidence", "locked", "lease")
    assert list(study.judgements.order_by("pk").values_list(*fields)) == [
        (json.loads(answers), seconds, notes, {}, False, None) for _, answers, seconds in rows
    ]


def test_no_texts_match_nothing(study):
    assert not Document.objects.filter(name__in=bulk.texts([])).exists()
