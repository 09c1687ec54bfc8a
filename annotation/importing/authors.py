"""The members behind an import's labels."""

from collections.abc import Collection, Iterable

from annotation.actions.machines import check_is_machine
from annotation.errors import Conflict, InputError
from annotation.importing.preparing import Person
from annotation.models import Judgement, Member, Role, Study
from annotation.models.people import new_pseudonym
from annotation.models.work import CONFIRMED, CURRENT, IN_FORCE, MACHINE
from annotation.sql import bulk


class Authors:
    def __init__(self, study: Study, ids: dict[str, int]) -> None:
        self.study = study
        # By the name that the files give.
        self.ids = ids
        self._machines = set(study.members.filter(Member.is_machine.q()).values_list("pk", flat=True))
        self.new_machines: list[int] = []
        self._set_aside = set(study.members.filter(set_aside=True).values_list("pk", flat=True))

    def find(self, people: Iterable[Person]) -> None:
        """A name means the member with that pseudonym, or else the member with that name."""
        if names := {name for name, _, _ in people} - self.ids.keys():
            for column in ("name", "pseudonym"):
                found = self.study.members.filter(**{f"{column}__in": bulk.texts(names)})
                self.ids |= dict(found.values_list(column, "pk"))

    def check(self, machines: Collection[str], names: Collection[str]) -> None:
        """Refuse a machine's labels under a person's name, and labels that could not count."""
        for name in machines:
            if name in self.ids and self.ids[name] not in self._machines:
                check_is_machine(self.study.members.get(pk=self.ids[name]))
        for name in names if self._set_aside else ():
            if self.ids.get(name) in self._set_aside:
                raise Conflict(
                    f"The imported labels of {name!r} are set aside. Bring them back first, on the Members "
                    "page, or leave their rows out of the files."
                )

    def add(self, people: Iterable[Person], machines: Collection[str] = ()) -> None:
        """Add those whom `find` did not find, in bulk: a crowd's table may have one per row."""
        rows: dict[str, bulk.Row] = {}
        for name, role, pseudonymous in people:
            if name not in self.ids and name not in rows:
                if len(name) > 150:
                    raise InputError(f"The annotator's name {name[:40]!r}... is over 150 characters long.")
                origin = Member.Origin.MACHINE if name in machines else Member.Origin.IMPORTED
                pseudonym = name if pseudonymous or name in machines else new_pseudonym()
                rows[name] = (
                    name,
                    pseudonym,
                    Role.ANNOTATOR.value if name in machines else role,
                    origin.value,
                )
        columns = ["name", "pseudonym", "role", "origin"]
        self.ids.update(
            zip(rows, bulk.insert(Member, columns, rows.values(), study_id=self.study.pk), strict=True)
        )
        self.new_machines += [self.ids[name] for name in rows if name in machines]
        self._machines.update(self.new_machines)

    def standing(self, name: str, given: str, *, withdrawn: bool) -> str:
        """What a judgement's standing in the files comes to, by its author and its item."""
        if given in IN_FORCE and self.ids[name] in self._machines:
            return MACHINE
        if given in CONFIRMED:
            return Judgement.Standing.WITHDRAWN if withdrawn else CURRENT
        return given
