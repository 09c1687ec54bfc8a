"""What a published dataset may say of its study and its people."""

import re
from collections.abc import Callable
from functools import cache

from django.utils.crypto import salted_hmac

from annotation.formats.dataset.publication import About
from annotation.formats.eder.reader import ANNOTATOR as EDER_RELEASE
from annotation.models import Member, Study
from qc.facts.topics import gather

# As `new_pseudonym` draws them.
_RANDOM = re.compile("anon-[0-9a-f]{10}")
# A shorter name would be found in any text.
SHORTEST_NAME = 3


def public_names(study: Study) -> Callable[[str], str]:
    """Replaces each pseudonym that Vendler did not draw for this purpose, the same way in every export.

    One that came with an import may be a worker's id, or may let a reader follow them into other datasets.
    """

    machines = study.members.filter(Member.is_machine.q(), former_origin="")
    not_people = {EDER_RELEASE, *machines.values_list("pseudonym", flat=True)}

    @cache
    def public(pseudonym: str) -> str:
        if _RANDOM.fullmatch(pseudonym) or pseudonym in not_people:
            return pseudonym
        keyed = salted_hmac(f"dataset {study.created.timestamp()}", pseudonym, algorithm="sha256")
        return f"anon-{keyed.hexdigest()[:10]}"

    return public


def about(study: Study) -> About:
    account, names = gather(study), list(study.members.values_list("name", flat=True))
    names = [name for name in names if len(name) >= SHORTEST_NAME]
    imports = study.intakes.filter(done=True, set_aside=False).order_by("pk").values_list("files", flat=True)
    files = dict.fromkeys(name for names in imports for name in names)
    guidelines = study.current_guidelines().text
    return About(
        seed=study.seed,
        date=account.facts["date"],
        methods=account.methods,
        sections=[section.markdown() for section in account.sections if section.in_card],
        # Files of labels are often named for whoever gave them.
        files=[file for file in files if not _names_anyone(file, names)],
        names_in_guidelines=[
            name for name in names if name in guidelines and re.search(rf"\b{re.escape(name)}\b", guidelines)
        ],
    )


def _names_anyone(file: str, names: list[str]) -> bool:
    parts = (part for name in names for part in re.split(r"[\W_]+", name.casefold()))
    return any(len(part) >= SHORTEST_NAME and part in file.casefold() for part in parts)
