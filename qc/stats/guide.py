"""How to read each figure, in the words that the page and the terminal share."""

from typing import NamedTuple


class Entry(NamedTuple):
    title: str
    text: str


OVER_WORDS = (
    "On spans, alpha is taken over words, each with the labels that cover it, and raw agreement is how often "
    "two people marked the very same spans."
)

GUIDE = {
    "alpha": Entry(
        "Krippendorff's alpha",
        "1 is full agreement and 0 is what chance gives. By custom, 0.8 is reliable and 0.667 allows "
        "tentative conclusions. Raw agreement can be high beside a low alpha when nearly everyone gives "
        "one answer.",
    ),
    "f1": Entry(
        "F1 between people",
        "How many of one person's spans or options another gave too, on the items that both answered. By "
        "overlap, two spans with one label need only share a word. F1 makes no allowance for chance.",
    ),
    "revisions": Entry(
        "Revisions",
        "Exact match is how often two people kept the very same words. Token F1 gives credit for an overlap.",
    ),
    "thresholds": Entry(
        "Alpha by confidence",
        "Each point keeps only the answers whose ridit-scored confidence lies above the threshold. Where "
        "alpha rises, people know when they are unsure. It ends where under a third of the items keep two "
        "answers.",
    ),
    "experts": Entry(
        "Annotators against the experts",
        "Alpha among the experts and one annotator at a time. Somebody close to the experts' own alpha "
        "answers like one of them. Gold answers count as one more expert.",
    ),
    "summary": Entry(
        "What was answered",
        "Items by their most frequent answer. Shares are of all answered items, so those of a follow-up "
        "question add up to less than 100%.",
    ),
    "durations": Entry(
        "Duration bounds", "How often each step of the scale was given as the lower and as the upper bound."
    ),
    "confusion": Entry(
        "Which answers are confused",
        "Take a row for one person's answer, and read what others said of the same item. Weight off the "
        "diagonal marks a distinction that the guidelines should make clearer.",
    ),
    "people": Entry(
        "People",
        "If alpha is much higher without somebody, they answer unlike the rest. Accuracy, where it is given, "
        "is Dawid-Skene's estimate, made from agreement alone.",
    ),
    "models": Entry(
        "Typical mistakes",
        "Dawid-Skene's estimate of what a person answers for each true answer. With few items it stays "
        "close to the average annotator.",
    ),
    "aggregation": Entry(
        "Aggregation",
        "On the items with several answers: how many labels each method leaves tied, and on how many it "
        "overrules a clear majority.",
    ),
    "replacement": Entry(
        "Can a machine stand in?",
        "The alternative annotator test leaves out one person at a time, and asks whether they or the "
        "machine are closer to the other people. The winning rate is the share of people whom the machine "
        "can replace, allowing a margin, epsilon, for its lower cost. It passes from 0.5. The advantage is "
        "how often it is at least as close as the person.",
    ),
    "machine-confusion": Entry(
        "Where machines differ", "How often a person gave one answer and the machine another."
    ),
    "comparison": Entry(
        "Comparison with outside labels",
        "A linear SVM predicts each item's outside label from its confidence-weighted answers, trained on "
        "all other items. A micro-F1 well above the baseline of always giving the commonest label means "
        "that the questions capture the same distinction.",
    ),
}
