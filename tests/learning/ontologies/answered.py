"""UDS-E studies in which three people agree on two clear kinds of item."""

from annotation.formats.records import JudgementRecord
from tests.support.studies import add_items, make_study, sample_item

KINDS = {
    "subevent": [
        {"natural_parts": 0, "telic": 0, "dynamic": 0, "situation_duration": [8, 9]},
        {"natural_parts": 1, "telic": 1, "part_similarity": 1, "avg_part_duration": [2, 3]},
    ],
    "event-entity": [{"distributive": 0}, {"distributive": 1}],
}


def answered_study(slug="events", protocol="subevent", items=60):
    study = make_study(0, protocol, slug)
    records = []
    for number in range(1, items + 1):
        answers = KINDS[protocol][number % 3 == 0]
        judgements = [JudgementRecord(f"person-{n}", answers, dict.fromkeys(answers, 4)) for n in range(3)]
        records.append(sample_item(number, study.protocol, judgements=judgements))
    add_items(study, records)
    return study
