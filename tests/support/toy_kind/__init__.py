"""A kind of question that Vendler lacks. This file and static/vendler/js/kinds/count.js are all of it."""

from annotation.protocols.kinds import Kind


class Count(Kind):
    """A whole number from 0 to 9."""

    name = "count"
    values = list(range(10))
    tolerances = ("tolerance",)

    def complete(self):
        self.question.level = "interval"
        return super().complete()

    def same(self, one, other, tolerance):
        return abs(one - other) <= tolerance.tolerance
