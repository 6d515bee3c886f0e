"""Finds the lookups that a problem's rows allow, and the few whose values its outputs may need."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from synthmill.domains.text.computed.sources import LONGEST_CELL
from synthmill.domains.text.computed.targets import Targets, tokens
from synthmill.domains.text.language import MAX_CELL_CHARACTERS, Text
from synthmill.domains.text.operators.fields import match, split
from synthmill.domains.text.operators.substring import substring
from synthmill.domains.text.references.tables import (
    OR_EMPTY,
    STRICT,
    Columns,
    Reference,
    folded,
    lookups_in,
)
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, Input, Term, inputs_of

_MOST_JOINS, _MOST_IDLE = 10, 3
_MOST_CHAINED = 40
_ROWS_COMPARED = 100
_MOST_MARKS, _MOST_REPEATS = 6, 5
_PLACES = 1, -1, 2, -2, 3
_WHOLE, _PART, _IDLE = range(3)  # How much the outputs seem to have of a lookup's values.


class Join(NamedTuple):
    """A lookup whose values the search takes as a column."""

    key: Expr
    columns: Columns
    values: tuple[str, ...]  # On the examples, and then on the compared rows. Empty for none.
    missing: float  # The share of those rows that have no value.

    def call(self, may_be_empty: bool = False) -> Call:
        return Call(OR_EMPTY if may_be_empty else STRICT, (self.key, *map(Const, self.columns)))


class Unclear(NamedTuple):
    """An example's key for which a table has several values, of which its output may need one."""

    is_wanted: bool  # The output has one of them whole.
    columns: Columns
    key: str


class JoinFinder:
    def __init__(self, language: Text, problem: Problem) -> None:
        self._language, self._problem, self._shown = language, problem, len(problem.inputs)
        others = [*problem.sample[:: len(problem.sample) // _ROWS_COMPARED + 1]]
        others += [row for row, w in zip(problem.probes, problem.weights, strict=False) if w]
        self._rows = [*problem.inputs, *others]
        self.unclear = set[Unclear]()

    @cached_property
    def joins(self) -> list[Join]:
        """The likeliest first. A value from one table may be a key in another."""
        found = self._joins(self._cells_and_fields())
        if len(self._language.references) > 1:
            keys = sorted(found, key=self._order)[:_MOST_CHAINED]
            found += self._joins([self._language.term(each.call(), self._rows) for each in keys])
        kept: dict[tuple[str, ...], Join] = {}
        for join in sorted(found, key=self._order):
            if len(kept) < (_MOST_IDLE if self._use(join) == _IDLE else _MOST_JOINS):
                kept.setdefault(join.values, join)
        return list(kept.values())

    def _cells_and_fields(self) -> list[Term]:
        found = []
        for index, cells in enumerate(zip(*self._problem.inputs, strict=True)):
            exprs = [Input(index), *_fields(Input(index), max(cells, key=len))]
            found += [self._language.term(expr, self._problem.inputs) for expr in exprs]
        return sorted(found, key=lambda term: term.cost)

    def _joins(self, keys: Sequence[Term]) -> list[Join]:
        shown = [_folded(key.values[: self._shown]) for key in keys]
        wanted, found = {text for some in shown for text in some if text}, list[Join]()
        for name, table in self._language.references.items():
            for column in table.columns:
                with self._problem.budget.paused():  # Reading a large table is no search.
                    known = wanted.intersection(table.keys(column))
                    rows = table.rows(column) if known else {}
                # Of the keys that agree on the examples, the one that most rows have is kept.
                best: dict[tuple[Any, ...], tuple[int, Term]] = {}
                for key, own in zip(keys, shown, strict=True):
                    if not known.isdisjoint(own) and name not in _tables_in(key.expr):
                        term = self._language.term(key.expr, self._rows)
                        count = sum(map(rows.__contains__, _folded(term.values)))
                        alike = own, *inputs_of(key.expr)
                        if count > best.get(alike, (0,))[0]:
                            best[alike] = count, term
                for _, term in best.values():
                    found += self._by_value(name, table, column, term)
        return found

    def _by_value(self, name: str, table: Reference, column: str, key: Term) -> Iterator[Join]:
        texts = ["" if text is NO_OUTPUT else text for text in key.values]
        for value in table.columns:
            self._problem.budget.check()
            columns = Columns(name, column, value)
            shown = [table.find(text, column, value) for text in texts[: self._shown]]
            if None in shown:
                self._note_unclear(columns, texts[shown.index(None)], shown.index(None))
            elif any(shown) and max(map(len, filter(None, shown))) <= MAX_CELL_CHARACTERS:
                values = tuple(table.find(text, column, value) or "" for text in texts)
                # The keys themselves say only how a key is spelt, or whether the table has it.
                if value != column or shown != texts[: self._shown]:
                    yield Join(key.expr, columns, values, values.count("") / len(values))

    def _note_unclear(self, columns: Columns, text: str, example: int) -> None:
        table, output = self._language.references[columns.table], self._problem.outputs[example]
        row = folded("\0".join(self._problem.inputs[example]))
        # A column in which a text recurs very often has no keys.
        if len(rows := table.rows(columns.key)[folded(text)]) <= _MOST_REPEATS:
            for cell in (folded(table.columns[columns.value][number]) for number in rows):
                use = _use_in(output, cell, self._has_new_numbers)
                if use != _IDLE and cell not in row:
                    self.unclear.add(Unclear(use == _WHOLE and len(cell) > 2, columns, text))

    def _order(self, join: Join) -> tuple[Any, ...]:
        missed = join.values[: self._shown].count("")
        return self._use(join), missed, round(join.missing, 1), self._language.cost(join.key)

    def _use(self, join: Join) -> int:
        pairs = zip(self._problem.outputs, join.values, strict=False)
        return max(_use_in(text, value, self._has_new_numbers) for text, value in pairs if value)

    @cached_property
    def _has_new_numbers(self) -> bool:
        return Targets(self._problem.inputs, self._problem.outputs, False).has_new_digits


def _use_in(output: str, value: str, has_new_numbers: bool) -> int:
    text = folded(value)
    if text and text in folded(output):
        return _WHOLE
    is_number = has_new_numbers and 2 * sum(map(str.isdecimal, text)) >= len(text) > 0
    is_cut = any(word in text for word in tokens(output) if len(word) > 1)
    return _PART if is_number or is_cut else _IDLE


def _fields(column: Expr, cell: str) -> Iterator[Expr]:
    """Its tokens, its parts between marks, and its first few characters, as of a postcode."""
    if len(cell) > LONGEST_CELL:
        return
    for token, n in product(("word", "alphanumeric", "letters", "digits"), _PLACES):
        yield match.call(column, Call(token), Const(n))
    marks = list(dict.fromkeys(each for each in cell.strip() if not each.isalnum()))
    for mark, n in product(marks[:_MOST_MARKS], _PLACES):
        yield split.call(column, Const(mark), Const(n))
    for length in range(2, min(len(cell), 5)):
        yield substring.call(column, Const(0), Const(length))


def _folded(values: Sequence[Any]) -> tuple[str, ...]:
    return tuple("" if value is NO_OUTPUT else folded(value) for value in values)


def _tables_in(key: Expr) -> set[str]:
    return {columns.table for _, columns in lookups_in(key)}
