"""The types of text goal, and the example that an inverse works from."""

from synthmill.search.goal import ANYTHING, Goal, OneOf, Want

TEXT = "text"  # Pieces, joined.
PIECE = "piece"  # A constant, or a part in some case.
PART = "part"  # A column or a cut, trimmed or not.
CUT = "cut"  # A field, or a stretch of a column, a field or a tail.
FIELD = "field"  # One of the splits or matches in a column.
TAIL = "tail"  # A column from some position on.
COLUMN = "column"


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
    wants = [ANYTHING] * len(goal.wants)
    wants[index] = Around(core, type == TAIL and isinstance(goal.wants[index], Padded))
    return Goal(type, tuple(wants))
