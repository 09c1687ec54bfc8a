"""The statements of the answer-and-next cycle. Each is served by one index, whatever the study's size."""

from annotation.models import Item, Job, Judgement, Lease, Member, Sentence, Slot, Study
from annotation.queue.eligibility import RESERVED, UNSEEN
from annotation.sql.running import Select, Update

MEMBER_OF_TOKEN = Select(
    """FROM annotation_token token
    JOIN annotation_member member ON member.id = token.member_id
    JOIN annotation_study study ON study.id = member.study_id
    WHERE token.digest = %(digest)s""",
    member=Member,
    study=Study,
)

MEMBER_OF_LEASE = Select(
    """FROM annotation_lease lease
    JOIN annotation_member member ON member.id = lease.member_id
    JOIN annotation_study study ON study.id = member.study_id
    WHERE lease.id = %(lease)s AND member.user_id = %(user)s""",
    member=Member,
    study=Study,
)

LOCK_MEMBER = Select("FROM annotation_member member WHERE id = %(member)s", lock="member", member=Member)

# Locks the row too.
COUNT_WRITE = Update("UPDATE annotation_member SET writes = writes + 1 WHERE id = %(member)s", member=Member)

LOCK_LEASE = Select(
    """FROM annotation_lease lease JOIN annotation_slot slot ON slot.id = lease.slot_id
    WHERE lease.id = %(lease)s AND lease.member_id = %(member)s""",
    lock="lease",
    lease=Lease,
    slot=Slot,
)

HELD_LEASE = Select(
    """FROM annotation_lease lease
    WHERE member_id = %(member)s AND outcome = 'live' AND replaces_id IS NULL ORDER BY created""",
    lock="lease",
    lease=Lease,
)

RESERVED_SLOT = Select(
    f"FROM annotation_slot slot WHERE {RESERVED} ORDER BY position", lock="slot SKIP LOCKED", slot=Slot
)

OPEN_SLOT = Select(
    f"FROM annotation_slot slot WHERE position > %(cursor)s AND {UNSEEN} ORDER BY position",
    lock="slot SKIP LOCKED",
    slot=Slot,
)

COUNTED_JUDGEMENT = Select(
    """FROM annotation_judgement judgement
    WHERE item_id = %(item)s AND member_id + 0 = %(member)s AND level = %(level)s AND round = %(round)s
    AND standing IN ('current', 'pending')""",
    judgement=Judgement,
)

ITEM = Select(
    """FROM annotation_item item
    JOIN annotation_sentence one ON one.id = item.sentence_id
    LEFT JOIN annotation_sentence two ON two.id = item.second_sentence_id
    WHERE item.id = %(item)s""",
    defer=["source", "text"],
    item=Item,
    one=Sentence,
    two=Sentence,
)

# Asked after every answer. The conditions are those of the index `one_job_per_key`, so that it is used.
WAITING_JOB = Select(
    """FROM annotation_job job
    WHERE key = %(key)s AND state = 'queued' AND state IN ('queued', 'running') AND NOT (key = '')""",
    job=Job,
)

MOVE_SLOT = "UPDATE annotation_slot SET state = %(to)s WHERE id = %(slot)s AND state = %(state)s"
MOVE_CURSORS = "UPDATE annotation_member SET cursors = %(cursors)s WHERE id = %(member)s"
CLOSE_LEASE = "UPDATE annotation_lease SET outcome = 'answered', ended = %(now)s WHERE id = %(lease)s"


def load_item(item_id: int) -> Item:
    item, item.sentence, item.second_sentence = ITEM.first(item=item_id)
    return item
