"""What a member does with their feedback."""

from collections.abc import Collection

from annotation.models import Member


def mark_read(member: Member, feedback_ids: Collection[int]) -> None:
    member.feedback.filter(pk__in=feedback_ids).update(read=True)
