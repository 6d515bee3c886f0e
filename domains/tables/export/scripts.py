"""What the exports for data frames share: a function's statements, and chains of method calls."""

import keyword
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import ClassVar, Self

from synthmill.domains.tables.export.code import Code
from synthmill.domains.tables.export.plan import Plan, Stage
from synthmill.domains.tables.export.terms import Term
from synthmill.domains.tables.operators.steps import Cell
from synthmill.domains.tables.program import Schema
from synthmill.search.export.python import identifier, string

# The modules, the helpers, and the variables of comprehensions.
RESERVED = (
    "pl",
    "pd",
    "np",
    "NUMERAL",
    "rounded",
    "with_header",
    "at_best",
    "as_text",
    "n",
    "name",
    "key",
    "value",
    "cells",
)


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


def is_keyword_argument(name: str) -> bool:
    is_word = bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII))
    return is_word and not keyword.iskeyword(name) and name != "self"


class Script:
    """The body of a function, and the definitions that it needs."""

    def __init__(self, tables: Mapping[str, str], shared: Collection[str] = ()) -> None:
        """`tables` has each one's parameter. Those in `shared` are read more than once."""
        self.tables, self.shared = tables, shared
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

    def comment(self, text: str) -> None:
        if self.variable:
            self.script.lines.append(f"# {text}")

    def refuse_if(self, test: str, message: str) -> None:
        self.script.lines += [f"if {test}:", f"    raise ValueError({string(message)})"]

    def helper(self, name: str) -> str:
        self.script.definitions[self.helpers[name]] = None
        return name
