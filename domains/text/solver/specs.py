"""The nonterminals of the search's grammar, and the constraints that only text specs have."""

from decimal import Decimal

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.numbers.exact import distance
from synthmill.search.deduction.spec import ANYTHING, Constraint, OneOf, Prefix, Spec

PROGRAM = "program"  # A text, or a choice among texts.
TEXT = "text"  # A concatenation of pieces.
PIECE = "piece"  # A constant, a part in some case, a formatted date or number, or a loop.
PART = "part"  # A column or a cut, trimmed or not.
CUT = "cut"  # A field, or a substring of a column, of a field or of a tail.
FIELD = "field"  # The result of one `split` or `match` on a column.
TAIL = "tail"  # A column from some position on.
COLUMN = "column"  # An input column, or a view of one.
DATE = "date"  # A date as it is read from the row.
NUMBER = "number"  # A number as it is read from the row.
COMPUTED = "computed"  # A number after some arithmetic.


class Around(Constraint, frozen=True):
    """Accepts any text that contains `core`.

    The witness function for a tail makes it start at `core`, or if `is_padded`, at its white space.
    """

    core: str
    is_padded: bool

    def accepts(self, value: str) -> bool:
        return self.core in value


class Padded(Constraint, frozen=True):
    """Accepts `core` with white space before or after it."""

    core: str

    def accepts(self, value: str) -> bool:
        return value != self.core and value.strip() == self.core.strip()


class Near(Constraint, frozen=True):
    """Accepts any number within a distance of `value`."""

    value: Decimal
    within: Decimal

    def accepts(self, value: Decimal) -> bool:
        return distance(value, self.value) <= self.within


@cached(1024)
def pivot(spec: Spec) -> tuple[int, str]:
    """The first example that requires some text, and a text that all its accepted values contain.

    Witness functions find their arguments on this example, and the other examples only check them.
    """
    for index, constraint in enumerate(spec.constraints):
        if isinstance(constraint, OneOf):
            if constraint.options[0]:
                return index, constraint.options[0]
        elif isinstance(constraint, Around | Padded):
            return index, constraint.core
    return 0, ""


def source_spec(type: str, spec: Spec) -> Spec:
    """A spec for any text that the spec's text could be cut from."""
    index, core = pivot(spec)
    is_padded = type == TAIL and isinstance(spec.constraints[index], Padded)
    return on_one_example(type, spec, index, Around(core, is_padded))


def on_one_example(type: str, like: Spec, example: int, constraint: Constraint) -> Spec:
    """A spec that constrains one example, and on the others only requires some output."""
    constraints = [ANYTHING] * len(like.constraints)
    constraints[example] = constraint
    return Spec(type, tuple(constraints))


@cached(1024)
def required_texts(spec: Spec) -> list[tuple[str, bool]]:
    """For a piece's spec: each example's text, and True if the piece must give all of it.

    Otherwise the piece may give any prefix of it.
    """
    return [
        (constraint.whole, False)
        if isinstance(constraint, Prefix)
        else (constraint.options[0], True)
        for constraint in spec.constraints
        if isinstance(constraint, Prefix | OneOf)
    ]
