"""A SELECT that takes on one step after another, and becomes a CTE when it can take no more."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from textwrap import indent
from typing import NamedTuple

from synthmill.domains.tables.export.code import Code, filled
from synthmill.domains.tables.export.sql.dialects import Dialect
from synthmill.domains.tables.operators.frame import unused

_WIDTH = 88
# A column's table is written between two NULs, which no name or literal has. It is left out of a
# query that reads one table.
_QUALIFIER = re.compile("\0([^\0]*)\0")


class Clause(IntEnum):
    """The parts of a SELECT, in the order in which they take effect."""

    WHERE = 0
    GROUP = 1
    WINDOW = 2
    QUALIFY = 3
    DISTINCT = 4
    LIMIT = 5


class Order(NamedTuple):
    code: Code
    descending: bool = False
    is_text: bool = False
    is_position: bool = False  # It numbers rows, so that it has no null.


class Statement:
    """The CTEs of an export, and the comments above it."""

    def __init__(self, dialect: Dialect, tables: Iterable[str]) -> None:
        self.dialect, self._taken = dialect, {name.lower() for name in tables}
        self.ctes: dict[str, str] = {}
        self.notes: dict[str, None] = {}

    def define(self, wanted: str, select: str) -> str:
        self._taken.add(name := unused(wanted, self._taken))
        self.ctes[name] = select
        return name

    def text(self, query: "Query") -> str:
        ctes, select = dict(self.ctes), query.text(has_order=True)
        if ctes and select == f"SELECT *\nFROM {next(reversed(ctes))}":
            select = ctes.popitem()[1]
        parts = [f"{name} AS (\n{indent(own, '  ')}\n)" for name, own in ctes.items()]
        head = ["WITH " + ",\n".join(parts)] * bool(parts)
        return "\n".join([*(f"-- {note}" for note in self.notes), *head, select]) + "\n"


@dataclass
class Query:
    dialect: Dialect
    source: str
    given: dict[str, Code]  # The columns of the source.
    columns: dict[str, Code]
    order: list[Order] = field(default_factory=list)  # The rows' order, if it is known.
    name: str = "selected"  # What to call it as a CTE.
    last: Clause = Clause.WHERE
    joins: list[str] = field(default_factory=list)
    aliases: set[str] = field(default_factory=set)  # Those of the other tables that it reads.
    tests: dict[str, list[Code]] = field(default_factory=dict)  # By WHERE, HAVING or QUALIFY.
    group: list[Code] = field(default_factory=list)
    is_distinct: bool = False
    limit: str = ""

    @classmethod
    def of(cls, dialect: Dialect, table: str, names: Iterable[str]) -> "Query":
        columns = qualified(dialect, table, names)
        return cls(dialect, table, columns, dict(columns))

    def new_alias(self, wanted: str) -> str:
        self.aliases.add(alias := unused(wanted.lower(), {self.source.lower(), *self.aliases}))
        return wanted if alias == wanted.lower() else alias

    def new_name(self, wanted: str) -> str:
        return unused(wanted, {name.lower() for name in (*self.columns, *self.given)})

    def is_shadowed(self, codes: Iterable[str], columns: Mapping[str, Code]) -> bool:
        """Whether this code may name a column whose name the result uses for something else."""
        text = " ".join(codes).lower()
        own = ((f"\0{self.dialect.identifier(name)}".lower(), c) for name, c in columns.items())
        return any(name in text and not _is_column(code, name) for name, code in own)

    @property
    def late_codes(self) -> list[Code]:
        """The code of the clauses in which a name may also be one of the result's."""
        ordered = [key.code for key in self.order] if self.limit else []
        return [*self.tests.get("HAVING", ()), *self.tests.get("QUALIFY", ()), *ordered]

    @property
    def can_be_ordered(self) -> bool:
        hidden = [key.code for key in self.order if not self._alias(key)]
        is_summary = self.is_distinct or (
            self.last >= Clause.GROUP and self.dialect.name == "spark"
        )
        return not (hidden and is_summary) and not self.is_shadowed(hidden, self.columns)

    def _alias(self, key: Order) -> str | None:
        """The result's name for a sort key. In an expression, the name wouldn't mean that."""
        names = (name for name, code in self.columns.items() if code == key.code)
        is_bare = not key.is_text or self.dialect.templates["by_code_point"] == "{0}"
        return next(names, None) if is_bare else None

    def wrapped(self, statement: Statement) -> "Query":
        """A query of this one as a CTE, which also gives the columns that the order needs."""
        shown, names = list(self.columns), []
        for key in self.order:
            if key.code not in self.columns.values():
                own = next((name for name, code in self.given.items() if code == key.code), "")
                if not own or own.lower() in map(str.lower, self.columns):
                    own = self.new_name("row_id" if key.is_position else "sort_key")
                self.columns[own] = key.code
            names.append(next(name for name, code in self.columns.items() if code == key.code))
        if self.given.items() <= self.columns.items():  # In this order, they are written as `*`.
            self.columns = self.given | self.columns
        table = statement.define(self.name, self.text(has_order=bool(self.limit)))
        outer = Query.of(self.dialect, table, self.columns)
        pairs = zip(self.order, names, strict=True)
        outer.order = [key._replace(code=outer.given[name]) for key, name in pairs]
        outer.columns = {name: outer.given[name] for name in shown}
        return outer

    def text(self, has_order: bool = False) -> str:
        text = "\n".join(self._lines(has_order))
        return self._plain(text)

    def _plain(self, text: str) -> str:
        return _QUALIFIER.sub(r"\1" if self.aliases else "", text)

    def _lines(self, has_order: bool) -> Iterator[str]:
        yield self._clause("SELECT" + " DISTINCT" * self.is_distinct, self._items(), ",")
        yield from [f"FROM {self.dialect.identifier(self.source)}"] if self.source else ()
        yield from self.joins
        for word in "WHERE", "GROUP BY", "HAVING", "QUALIFY":
            if word == "GROUP BY" and self.group:
                yield self._clause(word, [*dict.fromkeys(self.group)], ",")
            elif tests := self.tests.get(word):
                first, *rest = (f"{test:not}" if tests[1:] else test for test in tests)
                yield self._clause(word, [first, *(f"AND {test}" for test in rest)], "")
        if has_order and self.order:
            named = ((key, self._alias(key)) for key in self.order)
            own = (k._replace(code=Code(self.dialect.identifier(n))) if n else k for k, n in named)
            yield self._clause("ORDER BY", sort_keys(self.dialect, own), ",")
        yield from [self.limit] if self.limit else ()

    def _items(self) -> list[str]:
        pairs, items = list(self.columns.items()), []
        if self.given and pairs[: len(self.given)] == list(self.given.items()):
            table = f"{self.dialect.identifier(self.source)}." * bool(self.joins)
            pairs, items = pairs[len(self.given) :], [f"{table}*"]
        for name, code in pairs:
            own = self.dialect.identifier(name)
            is_bare = code.endswith(f"\0{own}") and _is_column(code, f"\0{own}".lower())
            items.append(code if is_bare else f"{code:column} AS {own}")
        return items

    def _clause(self, word: str, items: Sequence[str], separator: str) -> str:
        line = self._plain(f"{word} {f'{separator} '.join(items)}")
        if len(line) <= _WIDTH - 2 and "\n" not in line:
            return line
        body = indent(f"{separator}\n".join(map(self._broken, items)), "  ")
        return f"{word}\n{body}" if separator else f"{word} {body.lstrip(' ')}"

    def _broken(self, item: str) -> str:
        """A long window or choice goes on at its keywords. Quoted text is passed over."""
        item = self._plain(item)
        if len(item) <= _WIDTH - 4 or "\n" in item:
            return item
        quoted = (
            r"'(?:[^'\\]|\\.)*'|`[^`]*`" if self.dialect.name == "spark" else "'[^']*'|\"[^\"]*\""
        )
        words = "OVER|OR|ELSE" + "|THEN" * (item.count(" WHEN ") == 1)
        breaks = f"({quoted})| (?=(?:{words}) )|(?<!CASE) (?=WHEN )"
        return re.sub(breaks, lambda found: found[1] or "\n  ", item)


def qualified(dialect: Dialect, table: str, names: Iterable[str]) -> dict[str, Code]:
    own = dialect.identifier(table)
    return {name: Code(f"\0{own}.\0{dialect.identifier(name)}") for name in names}


def sort_keys(dialect: Dialect, order: Iterable[Order]) -> list[str]:
    keys = []
    for code, descending, is_text, is_position in order:
        own = filled(dialect.templates["by_code_point"], code) if is_text else code
        direction = dialect.templates["descending" if descending else "ascending"]
        keys.append(own if is_position else direction.format(own))
    return keys


def _is_column(code: str, name: str) -> bool:
    return (
        code.count("\0") == 2
        and code.startswith("\0")
        and code[code.rindex("\0") :].lower() == name
    )
