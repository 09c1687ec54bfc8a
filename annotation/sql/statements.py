"""The statements of the answer-and-next cycle. Each is served by one index, whatever the study's size.

Above each stands how many times as much processor time its queryset takes: the median of five turns of
`benchmarks.statements`, and their range.
"""

from annotation.models import Item, Job, Judgement, Lease, Member, Sentence, Slot, Study
from annotation.queue.eligibility import RESERVED, UNSEEN
from annotation.sql.running import Select

# 14 times (11 to 15).
MEMBER_OF_TOKEN = Select(
    """FROM annotation_token token
    JOIN annotation_member member ON member.id = token.member_id
    JOIN annotation_study study ON study.id = member.study_id
    WHERE token.digest = %(digest)s""",
    member=Member,
    study=Study,
)

# 16 times (15 to 22).
MEMBER_OF_LEASE = Select(
    """FROM annotation_lease lease
    JOIN annotation_member member ON member.id = lease.member_id
    JOIN annotation_study study ON study.id = member.study_id
    WHERE lease.id = %(lease)s AND member.user_id = %(user)s""",
    member=Member,
    study=Study,
)

# 8 times (7 to 9).
LOCK_MEMBER = Select("FROM annotation_member member WHERE id = %(member)s", lock="member", member=Member)


# 10 times (8 to 13).
LOCK_LEASE = Select(
    """FROM annotation_lease lease JOIN annotation_slot slot ON slot.id = lease.slot_id
    WHERE lease.id = %(lease)s AND lease.member_id = %(member)s""",
    lock="lease",
    lease=Lease,
    slot=Slot,
)

# 15 times (10 to 20).
HELD_LEASE = Select(
    """FROM annotation_lease lease
    WHERE member_id = %(member)s AND outcome = 'live' AND replaces_id IS NULL ORDER BY created""",
    lock="lease",
    lease=Lease,
)

# 23 times (20 to 24).
RESERVED_SLOT = Select(
    f"FROM annotation_slot slot WHERE {RESERVED} ORDER BY position", lock="slot SKIP LOCKED", slot=Slot
)

# 13 times (10 to 26).
OPEN_SLOT = Select(
    f"FROM annotation_slot slot WHERE position > %(cursor)s AND {UNSEEN} ORDER BY position",
    lock="slot SKIP LOCKED",
    slot=Slot,
)

# 22 times (16 to 25).
COUNTED_JUDGEMENT = Select(
    """FROM annotation_judgement judgement
    WHERE item_id = %(item)s AND member_id + 0 = %(member)s AND level = %(level)s AND round = %(round)s
    AND standing IN ('current', 'pending', 'withdrawn')""",
    judgement=Judgement,
)

# 11 times (8 to 12).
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

# 16 times (13 to 24). The conditions are those of the index `one_job_per_key`, so that it is used.
WAITING_JOB = Select(
    """FROM annotation_job job
    WHERE key = %(key)s AND state = 'queued' AND state IN ('queued', 'running') AND NOT (key = '')""",
    job=Job,
)

# 13 times (9 to 15).
MOVE_SLOT = "UPDATE annotation_slot SET state = %(to)s WHERE id = %(slot)s AND state = %(state)s"
# 8 times (6 to 14).
MOVE_CURSORS = "UPDATE annotation_member SET cursors = %(cursors)s WHERE id = %(member)s"
# 8 times (8 to 9).
CLOSE_LEASE = "UPDATE annotation_lease SET outcome = 'answered', ended = %(now)s WHERE id = %(lease)s"


def load_item(item_id: int) -> Item:
    item, item.sentence, item.second_sentence = ITEM.first(item=item_id)
    return item
