"""The types of text goal, and the example that an inverse works from."""

from decimal import Decimal

from synthmill.domains.text.numbers.exact import distance
from synthmill.search.goal import ANYTHING, Goal, OneOf, Prefix, Want

PROGRAM = "program"  # A text, or a choice among texts.
TEXT = "text"  # Pieces, joined.
PIECE = "piece"  # A constant, a part in some case, a date or a number as text, or a loop.
PART = "part"  # A column or a cut, trimmed or not.
CUT = "cut"  # A field, or a stretch of a column, a field or a tail.
FIELD = "field"  # One of the splits or matches in a column.
TAIL = "tail"  # A column from some position on.
COLUMN = "column"  # As it is, or rewritten.
DATE = "date"  # As it is read.
NUMBER = "number"  # As it is read.
COMPUTED = "computed"  # A number after some arithmetic.


class Around(Want, frozen=True):
    """Any text that has the core in it. A tail starts with it, or with its padding."""

    core: str
    is_padded: bool

    def accepts(self, value: str) -> bool:
        return self.core in value


class Padded(Want, frozen=True):
    """The text with white space before or after it."""

    core: str

    def accepts(self, value: str) -> bool:
        return value != self.core and value.strip() == self.core.strip()


class Near(Want, frozen=True):
    """Any number that is close to a value."""

    value: Decimal
    within: Decimal

    def accepts(self, value: Decimal) -> bool:
        return distance(value, self.value) <= self.within


def pivot(goal: Goal) -> tuple[int, str]:
    """The first example that needs some text, and a text that all its accepted values contain.

    Inverses find their cases on this example, and the others only check them.
    """
    for index, want in enumerate(goal.wants):
        if isinstance(want, OneOf):
            if want.options[0]:
                return index, want.options[0]
        elif isinstance(want, Around | Padded):
            return index, want.core
    return 0, ""


def source_goal(type: str, goal: Goal) -> Goal:
    """A goal for any text that the goal's text could be cut from."""
    index, core = pivot(goal)
    is_padded = type == TAIL and isinstance(goal.wants[index], Padded)
    return only(type, goal, index, Around(core, is_padded))


def only(type: str, like: Goal, example: int, want: Want) -> Goal:
    """A goal that asks something of one example, and only for some value on the others."""
    wants = [ANYTHING] * len(like.wants)
    wants[example] = want
    return Goal(type, tuple(wants))


def wanted_texts(goal: Goal) -> list[tuple[str, bool]]:
    """For a piece: each example's text, and whether all of it is wanted, or any start of it."""
    return [
        (want.whole, False) if isinstance(want, Prefix) else (want.options[0], True)
        for want in goal.wants
        if isinstance(want, Prefix | OneOf)
    ]
