"""Conditions for the items and sentences that are out of a study because their imports are set aside."""

from django.db.models import Exists, OuterRef, Q

from annotation.models import Intake, Item, Repeat

_IN_FORCE = Repeat.objects.filter(intake__done=True, intake__set_aside=False)
# Every import that has the item is set aside.
ABANDONED = Q(~Exists(_IN_FORCE.filter(item=OuterRef("pk"))), intake__set_aside=True)

_ITS_ITEMS = Item.stored.filter(sentence=OuterRef("pk"))
# Such a sentence may be the mistake for which its import was set aside. A sample in force vouches for its
# whole document, since it has the sentences of the items that it left out.
DISOWNED = (
    Exists(Intake.objects.filter(pk=OuterRef("intake"), set_aside=True))
    & Exists(_ITS_ITEMS)
    & ~Exists(_ITS_ITEMS.exclude(ABANDONED))
    & ~Exists(_IN_FORCE.filter(intake__sampled=True, item__sentence__document=OuterRef("document")))
)
