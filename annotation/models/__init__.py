from annotation.models.corpus import Document, Gold, Intake, Item, Repeat, Sentence, ShelvedGold
from annotation.models.jobs import Job, Summary
from annotation.models.people import Invitation, Member, Role, Token, User
from annotation.models.studies import Guidelines, ProtocolChange, Study
from annotation.models.work import Exclusion, Flag, Handover, Judgement, Lease, Level, Quota, SetAside, Slot

__all__ = [
    "Document",
    "Exclusion",
    "Flag",
    "Gold",
    "Guidelines",
    "Handover",
    "Intake",
    "Invitation",
    "Item",
    "Job",
    "Judgement",
    "Lease",
    "Level",
    "Member",
    "ProtocolChange",
    "Quota",
    "Repeat",
    "Role",
    "Sentence",
    "SetAside",
    "ShelvedGold",
    "Slot",
    "Study",
    "Summary",
    "Token",
    "User",
]
