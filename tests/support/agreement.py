"""Studies with chosen answers."""

from annotation.formats.records import JudgementRecord
from tests.support.studies import add_items, make_study, sample_item


def judged(annotator, answers, confidence=None, **fields):
    """`confidence` is one rating for every question."""
    ratings = dict.fromkeys(answers, confidence) if confidence else {}
    return JudgementRecord(annotator, answers, ratings, pseudonymous=True, **fields)


def answered_study(items, protocol="event-entity", **settings):
    """From a list of judgements for each item."""
    study = make_study(0, protocol, **settings)
    add_items(study, [sample_item(n, study.protocol, judgements=list(js)) for n, js in enumerate(items)])
    return study


def two_good_and_a_contrary(items=12):
    """Ann and Bob agree throughout. Cy differs on every third item."""
    return [
        [
            judged("ann", {"distributive": n % 2}, 1 + n % 5),
            judged("bob", {"distributive": n % 2}, 3),
            judged("cy", {"distributive": (n + (n % 3 == 0)) % 2}, 5 - n % 2),
        ]
        for n in range(items)
    ]
