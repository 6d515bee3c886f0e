"""What the exports for data frames share: a function's statements, and chains of method calls."""

import keyword
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import ClassVar, Self

from synthmill.domains.tables.export.code import Code
from synthmill.domains.tables.export.plan import Plan, Stage
from synthmill.domains.tables.export.terms import Term, column, text_of
from synthmill.domains.tables.operators.functions import COMPARISONS
from synthmill.domains.tables.operators.steps import Cell, Pivot, Unpivot
from synthmill.domains.tables.saved import Schema
from synthmill.search.export.python import identifier, string

# The modules, the helpers, and the variables of comprehensions.
RESERVED = (
    "pl",
    "pd",
    "NUMERAL",
    "rounded",
    "with_header",
    "at_best",
    "united",
    "n",
    "name",
    "key",
    "value",
    "cells",
)


ARITHMETIC = {
    **{name: f"{{0:sum}} {name} {{1:sum}}" for name in COMPARISONS},
    "+": "{0:sum} + {1:product}",
    "-": "{0:sum} - {1:product}",
    "*": "{0:product} * {1:sign}",
}


def constant(value: Cell) -> str:
    return string(value) if isinstance(value, str) else repr(value)


def listed(values: Iterable[Cell]) -> str:
    return f"[{', '.join(map(constant, values))}]"


def one_or_list(names: Sequence[str]) -> str:
    return string(names[0]) if len(names) == 1 else listed(names)


def dictionary(codes: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{string(key)}: {code}" for key, code in codes.items()) + "}"


def texts(pairs: Mapping[str, str]) -> str:
    return dictionary({key: string(value) for key, value in pairs.items()})


def keywords(codes: Mapping[str, str]) -> str:
    if not all(map(is_keyword_argument, codes)):
        return f"**{dictionary(codes)}"
    return ", ".join(f"{name}={code}" for name, code in codes.items())


def is_keyword_argument(name: str) -> bool:
    is_word = bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII))
    return is_word and not keyword.iskeyword(name) and name != "self"


def _module(note: str, definitions: Sequence[str]) -> str:
    return "\n".join([f'"""{note}"""', *definitions]) + "\n"


class Script:
    """The body of a function, and the definitions that it needs."""

    def __init__(
        self, tables: Mapping[str, str], shared: Collection[str] = (), widens: bool = True
    ) -> None:
        """`tables` has each one's parameter. Those in `shared` are read more than once."""
        self.tables, self.shared = tables, shared
        # Counts and parts of dates have small types in Polars, in which arithmetic would wrap.
        self.widens = widens
        self.write_module: Callable[[str, Sequence[str]], str] = _module
        self.functions: dict[str, str] = {}  # The name of the one for each text program.
        self.lines: list[str] = []
        self.definitions: dict[str, None] = {}
        self.taken = {*RESERVED, *tables.values()}

    def new_name(self, wanted: str) -> str:
        name, number = identifier(wanted, ()), 1
        own = name
        while own in self.taken:
            own = f"{name}_{(number := number + 1)}"
        self.taken.add(own)
        return own

    def let(self, wanted: str, code: str) -> Code:
        self.lines.append(f"{(name := self.new_name(wanted))} = {code}")
        return Code(name)


class Chain(ABC):
    """Prints one pipeline, as method calls on a variable for as long as its steps allow."""

    helpers: ClassVar[Mapping[str, str]]  # The source of each function that an export may need.

    def __init__(self, script: Script, table: str, name: str = "result") -> None:
        self.script, self._source, self._calls = script, script.tables[table], ""
        self._name, self._wanted = None if table in script.shared else self._source, name
        self.schema: Schema = {}  # Of the table that the step being printed takes.

    @abstractmethod
    def step(self, stage: Stage) -> None: ...

    @abstractmethod
    def code(self, term: Term) -> Code: ...

    @abstractmethod
    def compute(self, terms: Mapping[str, Term]) -> None: ...

    def as_texts(self, names: Iterable[str]) -> None:
        own = (name for name in names if self.schema[name] != "text")
        self.compute({name: text_of(column(name, self.schema)) for name in own})

    def result(self) -> str:
        return self.value

    def run(self, plan: Plan) -> Self:
        self.schema = plan.schema
        for stage in plan.stages:
            self.schema = stage.before
            self.step(stage)
            self.schema = stage.after
        return self

    def other(self, plan: Plan) -> Self:
        """The chain of a join's or a union's right side."""
        return type(self)(self.script, plan.table, "other").run(plan)

    def call(self, method: str, *args: str) -> None:
        self._calls += f".{method}({', '.join(filter(None, args))})"

    def index(self, code: str) -> None:
        self._calls += f"[{code}]"

    def restart(self, code: str) -> None:
        """Goes on from another expression, which has used `value` or `variable`."""
        self._source, self._calls = code, ""

    @property
    def value(self) -> str:
        return self._source + self._calls

    @property
    def variable(self) -> Code:
        """Ends the statement, so that the table as it is now has a name."""
        if not self.value.isidentifier():
            self._name = self._name or self.script.new_name(self._wanted)
            self.script.lines.append(f"{self._name} = {self.value}")
            self.restart(self._name)
        return Code(self._source)

    def check_seen_keys(self, pivot: Pivot, stage: Stage, keys: str, is_repeated: str) -> None:
        self.script.lines.append("# The new columns are for the keys that the example had.")
        self._refuse_if(f"set({keys}).difference({listed(stage.keys)})", "the pivot has a new key")
        if not pivot.function:
            self._refuse_if(is_repeated, "the pivot has one cell for several rows")

    def check_seen_columns(self, unpivot: Unpivot, width: str) -> None:
        if unpivot.is_rest:
            self.script.lines.append("# The columns to turn are those that the example had.")
            self._refuse_if(f"{width} != {len(self.schema)}", "the table has other columns")

    def _refuse_if(self, test: str, message: str) -> None:
        self.script.lines += [f"if {test}:", f"    raise ValueError({string(message)})"]

    def helper(self, name: str) -> str:
        self.script.definitions[self.helpers[name]] = None
        return name
