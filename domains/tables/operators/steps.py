"""The syntax of a pipeline. All of it is plain data, and this is also its saved form."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct, structs

Cell = int | float | str | None
Names = tuple[str, ...]
Count = Annotated[int, Meta(ge=1, le=10**9)]
# All of these skip nulls. Where no value is left, the counts give 0 and the others give null.
Reduction = Literal[
    "count", "count_distinct", "sum", "mean", "median", "std", "min", "max", "first", "last", "join"
]
Ranking = Literal["row_number", "rank", "dense_rank", "running_sum", "lag", "lead"]


class _Node(
    Struct,
    frozen=True,
    forbid_unknown_fields=True,
    omit_defaults=True,
    tag_field="is",
    tag=str.lower,
):
    pass


class Col(_Node, frozen=True):
    column: str


class Lit(_Node, frozen=True):
    literal: Cell


class Op(_Node, frozen=True):
    """A call of one of `functions.FUNCTIONS`."""

    function: str
    args: "tuple[Expr, ...]"


class Formula(_Node, frozen=True):
    """A saved program of the text language, which gets these columns' cells as texts."""

    program: dict[str, Any]
    columns: Names
    is_number: bool = False  # Whether its output is read as a number.


Expr = Col | Lit | Op | Formula


class Key(_Node, frozen=True):
    """Nulls come last in both directions. Texts are ordered by their code points."""

    column: str
    descending: bool = False


class Aggregate(_Node, frozen=True):
    name: str
    function: Reduction
    column: str | None = None  # With none, `count` counts the rows.
    by: str | None = None  # `min` and `max` give `column` in the first row where this one is so.
    separator: str = ""  # For `join`.


class Select(_Node, frozen=True):
    columns: Names
    labels: Names  # The name that each gets.


class Drop(_Node, frozen=True):
    """Like `Rename`, it passes over a missing column, since the columns may come from the data."""

    columns: Names


class Rename(_Node, frozen=True):
    columns: Names
    labels: Names


class Filter(_Node, frozen=True):
    """As in SQL, a comparison with null is null, and such a row is dropped."""

    condition: Expr


class Compute(_Node, frozen=True):
    name: str
    value: Expr


class Window(_Node, frozen=True):
    """Adds a column. A reduction covers the row's whole group. Ties keep the rows' order."""

    name: str
    function: Reduction | Ranking
    column: str | None = None
    per: Names = ()
    order: tuple[Key, ...] = ()


class Top(_Node, frozen=True):
    """Keeps the best rows of each group, in the order that they had."""

    count: Count
    order: tuple[Key, ...] = ()
    per: Names = ()
    ties: bool = False  # Whether rows that tie with the last one are kept too.


class Skip(_Node, frozen=True):
    count: Count


class Distinct(_Node, frozen=True):
    pass


class Sort(_Node, frozen=True):
    order: tuple[Key, ...]


class Group(_Node, frozen=True):
    """Groups come in the order of their first rows. With no keys there is always one."""

    per: Names
    aggregates: tuple[Aggregate, ...]


class Join(_Node, frozen=True):
    """Null matches nothing, and with no keys every pair of rows matches.

    A column of `right` whose name is taken gets the name of its table as a suffix.
    """

    how: Literal["inner", "left", "semi", "anti"]
    right: "Pipeline"
    columns: Names
    right_columns: Names


class Union(_Node, frozen=True):
    """Appends rows. Columns go by name if both have the same names, and otherwise by position."""

    right: "Pipeline"


class Pivot(_Node, frozen=True):
    """Makes a column for each value of `column` but null, and a row for each group.

    With several `values`, the columns of one follow those of the other, named `VALUE_KEY`.
    """

    per: Names
    column: str
    values: Names  # With none, `count` counts the rows.
    function: Reduction | None = None  # With none, two rows for one cell are an error.
    fills_zero: bool = False  # Whether a cell that would be null is 0.
    is_sorted: bool = False  # Otherwise the new columns come in the order of their first rows.


class Unpivot(_Node, frozen=True):
    """Turns each row into one for each run of as many columns as there are `values`.

    The other columns come first. `name` gets the run's label, or the name of its first column.
    """

    columns: Names
    name: str
    values: Names
    is_rest: bool = False  # If true, `columns` are those that stay, and all the others are turned.
    labels: Names = ()


class Explode(_Node, frozen=True):
    """Makes a row for each part of a cell. Parts lose their outer spaces. Empty ones are null."""

    column: str
    separator: Annotated[str, Meta(min_length=1)]


class FillDown(_Node, frozen=True):
    columns: Names


class Fold(_Node, frozen=True):
    """Puts a record's rows side by side, as the columns `NAME_1`, `NAME_2` and so on.

    A record has `count` rows, or starts where `condition` holds, or else is a group.
    """

    count: Count | None = None
    condition: Expr | None = None
    per: Names = ()


class Transpose(_Node, frozen=True):
    """The names are lost, and the new ones are `column_1`, `column_2` and so on."""


class Promote(_Node, frozen=True):
    """Makes the first row the header, and gives each column the type of the cells that are left."""


class Demote(_Node, frozen=True):
    """Makes the header the first row, with an empty cell for each of `columns`."""

    columns: Names = ()


Step = (
    Select
    | Drop
    | Rename
    | Filter
    | Compute
    | Window
    | Top
    | Skip
    | Distinct
    | Sort
    | Group
    | Join
    | Union
    | Pivot
    | Unpivot
    | Explode
    | FillDown
    | Fold
    | Transpose
    | Promote
    | Demote
)
Steps = tuple[Step, ...]
COLUMNS_FROM_DATA = Pivot, Fold, Transpose, Promote


class Pipeline(_Node, frozen=True):
    table: str
    steps: Steps = ()


T = TypeVar("T")
_NAME_FIELDS = {"name", "column", "columns", "per", "by", "values"}


def op(function: str, *args: Expr) -> Op:
    return Op(function, args)


def with_names(node: T, change: Callable[[str], str]) -> T:
    """Changes the name of each column that a step or an expression reads or makes."""

    def changed(value: Any, is_name: bool) -> Any:
        if isinstance(value, tuple):
            return tuple(changed(each, is_name) for each in value)
        if isinstance(value, _Node) and not isinstance(value, Pipeline):
            fields = structs.asdict(value).items()
            return type(value)(**{name: changed(v, name in _NAME_FIELDS) for name, v in fields})
        return change(value) if is_name and value is not None else value

    result: T = changed(node, False)
    return result


def names_in(node: object) -> set[str]:
    """The columns that a step or an expression names."""
    found: set[str] = set()
    with_names(node, lambda name: found.add(name) or name)  # type: ignore[func-returns-value]
    return found


def tables_in(pipeline: Pipeline) -> list[str]:
    sides = (step.right for step in pipeline.steps if isinstance(step, Join | Union))
    return [pipeline.table, *(name for side in sides for name in tables_in(side))]


def constants_in(node: object) -> list[Cell]:
    parts = (part for part in walk(node) if isinstance(part, Lit | Top))
    return [part.literal if isinstance(part, Lit) else part.count for part in parts]


def walk(node: object) -> Iterator[object]:
    """Every step, expression, key and aggregate in it, with those of a join's right side."""
    if isinstance(node, _Node):
        yield node
        node = structs.astuple(node)
    for part in node if isinstance(node, tuple) else ():
        yield from walk(part)
