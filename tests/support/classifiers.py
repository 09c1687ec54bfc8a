"""Event pairs whose label follows from their structure, so that a working model must learn it."""

import random

from annotation.actions.studies import create_study
from annotation.formats.events import Event, pair_item
from annotation.formats.records import FinalLabel, JudgementRecord, SentenceRecord
from annotation.protocols import load_protocol
from annotation.protocols.revision import suggest_revisions
from annotation.protocols.roles import Role
from learning.estimators.settings import LABELS
from tests.support.studies import add_items

EDER = load_protocol("eder")
# For each label: the sentence, Event 1's roles, Event 2's roles and the dependency between the verbs.
SHAPES = [
    ("{} said that prices rose", "ARG0 0 1,V 1 2,ARG1 2 5", "ARG1 3 4,V 4 5", "ccomp"),
    ("{} left to buy bread", "ARG0 0 1,V 1 2,ARGM-PRP 2 5", "V 3 4,ARG1 4 5", "advcl"),
    ("{} stays if snow falls", "ARG0 0 1,V 1 2,ARGM-ADV 2 5", "ARG1 3 4,V 4 5", "advcl"),
    ("{} met people who sing", "ARG0 0 1,V 1 2,ARG1 2 5", "ARG0 2 3,R-ARG0 3 4,V 4 5", "none"),
]


def _event(text):
    roles = [Role(label, int(start), int(end)) for label, start, end in map(str.split, text.split(","))]
    return Event(next(role.start for role in roles if role.label == "V"), roles)


def answers_for(item, label):
    answers = {"relation": LABELS[label]}
    if label >= 2:
        answers["revision"] = suggest_revisions(item.tokens, item.spans, item.meta)[LABELS[label]].kept
    return answers


def pair(number, label=None, annotator="ann"):
    """Item `number` has the shape `number % 4`, and is labelled so unless `label` says otherwise."""
    text, first, second, dependency = SHAPES[number % 4]
    sentence = SentenceRecord(f"document-{number // 2}", number, text.format(f"N{number}").split())
    item = pair_item(f"pair-{number}", sentence, _event(first), _event(second), dependency)
    answers = answers_for(item, number % 4 if label is None else label)
    item.judgements, item.final = [JudgementRecord(annotator, answers)], FinalLabel(answers, "annotation")
    return item


def pairs(count, wrong=(), start=0):
    return [pair(n, (n + 1) % 4 if n in wrong else None) for n in range(start, start + count)]


def noise(count, start=0, seed=0):
    chance = random.Random(seed)
    return [pair(number, chance.randrange(4)) for number in range(start, start + count)]


def unlabelled(items):
    for item in items:
        item.judgements, item.final = [], None
    return items


def study_of(items, slug="study", protocol=EDER, **settings):
    study = create_study(slug, protocol, **settings)
    add_items(study, items)
    return study
