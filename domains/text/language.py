"""The text language: its operators, and how it reads and compares cells."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Self

from synthmill.domains.text.computed import plug_ins
from synthmill.domains.text.computed.finder import find_computed
from synthmill.domains.text.computed.functions import Function
from synthmill.domains.text.computed.library import FUNCTIONS
from synthmill.domains.text.export.words import in_words
from synthmill.domains.text.lowering import MANY_ROWS
from synthmill.domains.text.operators import (
    casing,
    concat,
    fields,
    patterns,
    positions,
    rewrites,
    substring,
)
from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.choices import branching, predicates
from synthmill.domains.text.operators.costs import COLUMN_COST
from synthmill.domains.text.operators.dates import rules as dates
from synthmill.domains.text.operators.loops import in_place, joining, lists
from synthmill.domains.text.operators.numbers import rules as numbers
from synthmill.domains.text.ranking.ranker import WrittenRanker
from synthmill.domains.text.references.tables import PHRASES, References
from synthmill.domains.text.shapes import shape, vary
from synthmill.domains.text.solver.alternatives import AlternativeSearch
from synthmill.domains.text.solver.context import Computed, RankedLanguage
from synthmill.domains.text.typed.cells import NUMBERS, as_text, from_text, is_same_number, is_typed
from synthmill.search.core.policy import Policy
from synthmill.search.core.ranker import Ranker
from synthmill.search.core.space import Problem
from synthmill.search.deduction.deducer import values_of
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Const,
    Expr,
    Row,
    Term,
    inputs_of,
    walk,
)
from synthmill.search.program.operators import Operator

MAX_CELL_CHARACTERS = 100_000
_MOST_ROWS_CACHED = 64

_OPERATORS = [
    concat.concat,
    concat.constant,
    fields.split,
    fields.match,
    substring.substring,
    positions.end,
    positions.after,
    positions.before,
    positions.between,
    *casing.CASES,
    casing.trim,
    *(token.operator() for token in (*patterns.TOKENS, *patterns.FURTHER_TOKENS)),
    patterns.digits_of,
    patterns.like,
    patterns.whole,
    patterns.enclosed,
    *rewrites.REWRITES.values(),
    *lists.LISTS,
    joining.join,
    in_place.rewrite,
    *dates.OPERATORS,
    *numbers.OPERATORS,
    *branching.CHOOSERS.values(),
    branching.nothing,
    *predicates.PREDICATES,
]
plug_ins.RESERVED.update(PHRASES, (operator.name for operator in _OPERATORS))


class Text(RankedLanguage):
    name = "text"
    operators: Mapping[str, Operator] = {operator.name: operator for operator in _OPERATORS}
    types = {"string": str}  # noqa: RUF012
    input_cost = COLUMN_COST
    cells_are_text = True

    def __init__(self, name: str = "", functions: Iterable[Function] = ()) -> None:
        """A plug-in gives the language another name, and conversions of its own."""
        self.name, self.ranker = name or self.name, WrittenRanker(self)
        self._own, self._added = tuple(functions), dict[str, Function]()
        self.references, self._looks_up = References(), False
        self._define()
        self.built_in = frozenset(self.operators)

    def _define(self) -> None:
        every = *FUNCTIONS, *self._added.values(), *self._own
        self.functions = {each.name: each for each in every}
        own = {name: each.operator() for name, each in self.functions.items()}
        if taken := own.keys() & type(self).operators.keys():
            raise ValueError(f"the text language already has an operator named {min(taken)}")
        lookups = self.references.operators() if self._looks_up else {}
        self.operators = {**type(self).operators, **lookups, **own}

    def with_references(self, references: References) -> Self:
        """The language with the operators that look a key up, in these tables."""
        return self._changed(references=references, _looks_up=True)

    def giving(self, output_type: str | None) -> Self:
        """The language whose programs give this type, which is one of `OUTPUTS`, or else text."""
        return self if output_type == self.output_type else self._changed(output_type=output_type)

    def _changed(self, **fields: Any) -> Self:
        own = object.__new__(type(self))
        own.__setstate__(self.__getstate__() | fields | {"ranker": WrittenRanker(own)})
        return own

    def add_conversions(self) -> None:
        """Takes in those that users have added so far.

        This waits for a task or a saved program, since a plug-in's module imports this one.
        """
        plug_ins.import_plug_ins()
        if self._added != plug_ins.ADDED:
            self._added = dict(plug_ins.ADDED)
            self._define()

    def __getstate__(self) -> dict[str, Any]:
        """Operators can't be pickled, so they are made again."""
        return {k: v for k, v in vars(self).items() if k not in ("functions", "operators")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._define()

    def computed(self, problem: Problem, is_part: bool) -> Computed:
        return find_computed(self, self.functions.values(), problem, is_part)

    def term(self, expr: Expr, rows: Iterable[Row]) -> Term:
        """The searches, the rankers and the checks of one task ask for many of the same terms."""
        rows = tuple(rows)
        return super().term(expr, rows) if rows[_MOST_ROWS_CACHED:] else self._term(expr, rows)

    @cached(512)
    def _term(self, expr: Expr, rows: tuple[Row, ...]) -> Term:
        """A call that burns no fuel of its own is run on its arguments' terms, which it shares."""
        if type(expr) is Const:
            return Term(expr, 0, (expr.value,) * len(rows))
        if type(expr) is Call and expr.args:
            operator = self.operators[expr.operator]
            if not (operator.lazy or operator.fuel):
                args = [self._term(arg, rows) for arg in expr.args]
                cost = operator.price(expr.args) + sum([arg.cost for arg in args])
                return Term(expr, cost, values_of(operator, args))
        return super().term(expr, rows)

    def type_name(self, value: Any) -> str | None:
        return "string" if value is None or isinstance(value, str) or is_typed(value) else None

    def read(self, value: Any, type: str) -> str:
        text = value if isinstance(value, str) else as_text(value)
        if len(text) > MAX_CELL_CHARACTERS:
            raise ValueError(f"a cell is longer than {MAX_CELL_CHARACTERS:,} characters")
        return text

    def write(self, value: str) -> Any:
        return from_text(value, self.output_type) if self.output_type else value

    def meets(self, value: Any, expected: str) -> bool:
        """A program with no output leaves the cell empty, so it meets an empty example."""
        if expected == (text := "" if value is NO_OUTPUT else value):
            return True
        return self.output_type in NUMBERS and is_same_number(text, expected)

    def alternatives(
        self, problem: Problem, cheapest: list[Term], ranker: Ranker, policy: Policy
    ) -> Iterable[Expr]:
        return AlternativeSearch(self, ranker, policy, problem, cheapest).find()

    def is_blank(self, row: Row) -> bool:
        return not "".join(row).strip()

    def needed_inputs(self, program: Any) -> Sequence[int]:
        """A missing value stays missing, unless the program was taught what an empty row gives."""
        read = inputs_of(program.body) or range(len(program.columns))
        calls = (part for part in walk(program.body) if isinstance(part, Call))
        tests = {n for c in calls if c.operator == predicates.empty.name for n in inputs_of(c)}
        saw_one = any(self.is_blank(tuple(row[n] for n in read)) for row in program.origin.kinds)
        return () if saw_one or tests.issuperset(read) else read

    def in_words(self, program: Expr, columns: Sequence[str]) -> str:
        return in_words(program, columns, {n: c.words for n, c in self.functions.items()} | PHRASES)

    def run_columns(self, program: Any, columns: Sequence[Any]) -> Any:
        if len(columns[0]) < MANY_ROWS and not self.output_type:
            return None
        from synthmill.domains.text.typed.columns import run_on_any

        return run_on_any(program, columns, MAX_CELL_CHARACTERS)

    def shape(self, row: Row) -> Hashable:
        return tuple(map(shape, row))

    def invent_rows(self, rows: Sequence[Row]) -> list[Row]:
        return [varied for row in rows[:2] for varied in zip(*map(vary, row), strict=True)]
