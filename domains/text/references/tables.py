"""A reference table, and the operators that look a key up in one."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from synthmill.domains.text.operators.rewrites import squeeze
from synthmill.domains.text.typed.cells import as_text
from synthmill.search.program.errors import InvalidTask, Unavailable, excerpt
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, NoOutput, walk
from synthmill.search.program.frames import Table
from synthmill.search.program.operators import Operator

MAX_CELLS = 5_000_000
STRICT, OR_EMPTY = "reference", "reference_or_empty"
PHRASES = {
    STRICT: "the {3:bare} in {1:bare} whose {2:bare} is {0}",
    OR_EMPTY: "the {3:bare} in {1:bare} whose {2:bare} is {0}, if any",
}
_COST = 8


class Columns(NamedTuple):
    """A lookup's constants: the names of a table, of its column of keys and of that of values."""

    table: str
    key: str
    value: str


def folded(key: str) -> str:
    """This is what `lower(squeeze(key))` gives, which is how an export finds a key."""
    return " ".join(key.lower().split())


class Reference:
    """A table of texts. It is indexed only as far as lookups need, since it may be large."""

    def __init__(
        self, columns: Mapping[str, Sequence[str]], stored: Mapping[str, Sequence[str]] = {}
    ) -> None:
        """`stored` has the columns whose format hides digits, with all of those."""
        self.columns, self.stored = columns, stored
        self._keys: dict[str, list[str]] = {}
        self._rows: dict[str, dict[str, list[int]]] = {}
        self._of_repeated: dict[tuple[str, str, str], dict[str, str | None]] = {}

    @classmethod
    def of(cls, name: str, table: "Table | Reference") -> "Reference":
        """Raises InvalidTask for a table that is malformed or too large."""
        if isinstance(table, Reference):
            return table
        names, rows = table.columns, table.rows
        try:
            if len(set(names)) < len(names):
                raise ValueError("a column's name occurs twice: give each its own")
            if len(names) * len(rows) > MAX_CELLS:
                raise ValueError(f"it has over {MAX_CELLS:,} cells: leave some columns out")
            for number, row in enumerate(rows):
                if len(row) != len(names):
                    raise ValueError(f"rows[{number}] has {len(row)} cells, not {len(names)}")
            return cls({own: [as_text(row[i]) for row in rows] for i, own in enumerate(names)})
        except ValueError as error:
            raise InvalidTask(f"the reference {excerpt(name)}: {error}") from None

    def keys(self, column: str) -> list[str]:
        """Each row's key, folded."""
        if column not in self._keys:
            self._keys[column] = list(map(folded, self.columns[column]))
        return self._keys[column]

    def rows(self, column: str) -> dict[str, list[int]]:
        """By folded key. A blank one has none."""
        if column not in self._rows:
            found = defaultdict(list)
            for number, key in enumerate(self.keys(column)):
                found[key].append(number)
            found.pop("", None)
            self._rows[column] = found
        return self._rows[column]

    def find(self, text: str, key: str, value: str) -> str | None:
        """The text's value. It is empty if the table has none, and None if it has several.

        A key's case counts only where it tells different values apart.
        """
        rows = self.rows(key).get(own := folded(text), ())
        if len(rows) < 2:
            return self.columns[value][rows[0]].strip() if rows else ""
        by_case = self.by_case(own, key, value)
        values = set(by_case.values()) or {""}
        return values.pop() if len(values) == 1 else by_case.get(squeeze.function(text))

    def by_case(self, own: str, key: str, value: str) -> dict[str, str | None]:
        """The value of each spelling of a folded key. A blank cell contradicts no other."""
        if (own, key, value) not in self._of_repeated:
            found: dict[str, str | None] = {}
            for row in self.rows(key)[own]:
                if cell := self.columns[value][row].strip():
                    spelt = squeeze.function(self.columns[key][row])
                    found[spelt] = cell if found.get(spelt, cell) == cell else None
            self._of_repeated[own, key, value] = found
        return self._of_repeated[own, key, value]


class References(dict[str, Reference]):
    """A task's or a program's tables, by name."""

    @classmethod
    def of(cls, tables: Mapping[str, "Table | Reference"]) -> "References":
        return cls({name: Reference.of(name, table) for name, table in tables.items()})

    def as_stored(self, wanted: Container[object]) -> "References":
        """With all digits in some columns, each given as its table's name and its own."""
        found = References(self)
        for name, table in self.items():
            if own := {c: cells for c, cells in table.stored.items() if (name, c) in wanted}:
                found[name] = Reference({**table.columns, **own})
        return found

    def having(self, table: str, key: str, value: str) -> Reference:
        """Raises Unavailable if there is no such table, or it lacks one of the columns."""
        if table not in self:
            others = f", but was given only {', '.join(map(excerpt, self))}" * bool(self)
            raise Unavailable(
                f"the program needs the reference table {excerpt(table)}, with the columns "
                f"{excerpt(key)} and {excerpt(value)}{others}"
            )
        found = self[table]
        if key not in found.columns or value not in found.columns:
            missing = value if key in found.columns else key
            raise Unavailable(
                f"the reference table {excerpt(table)} has no column {excerpt(missing)}. "
                f"Its columns are {', '.join(map(excerpt, list(found.columns)[:20]))}"
            )
        return found

    def find(self, text: str, table: str, key: str, value: str) -> str | None:
        return self.having(table, key, value).find(text, key, value)

    def operators(self) -> dict[str, Operator]:
        def strict(text: str, table: str, key: str, value: str) -> str | NoOutput:
            return self.find(text, table, key, value) or NO_OUTPUT

        def or_empty(text: str, table: str, key: str, value: str) -> str | NoOutput:
            found = self.find(text, table, key, value)
            return NO_OUTPUT if found is None else found

        functions = {STRICT: strict, OR_EMPTY: or_empty}
        return {name: Operator(name, own, _COST) for name, own in functions.items()}


def lookups_in(program: Expr) -> Iterator[tuple[Call, Columns]]:
    """Each lookup comes before those that find its key."""
    for part in walk(program):
        if isinstance(part, Call) and (columns := columns_of(part)):
            yield part, columns


def columns_of(expr: Expr) -> Columns | None:
    match expr:
        case Call(name, (_, Const(table), Const(key), Const(value))) if name in (STRICT, OR_EMPTY):
            return Columns(str(table), str(key), str(value))
    return None
