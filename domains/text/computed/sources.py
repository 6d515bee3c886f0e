"""The texts, numbers and dates of a row that computations start from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice, permutations, product
from operator import attrgetter
from typing import Any

from synthmill.domains.text.computed.targets import FEET
from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.casing import trim
from synthmill.domains.text.operators.dates.arithmetic import shift_date, time_between, with_time
from synthmill.domains.text.operators.dates.forms import ORDERS
from synthmill.domains.text.operators.dates.names import ENGLISH
from synthmill.domains.text.operators.dates.reading import read_date, read_date_arguments
from synthmill.domains.text.operators.dates.writing import format_date
from synthmill.domains.text.operators.fields import match, split
from synthmill.domains.text.operators.numbers.arithmetic import quotient
from synthmill.domains.text.operators.numbers.reading import numbers, read_number
from synthmill.domains.text.operators.origins import calls_in
from synthmill.domains.text.operators.substring import substring
from synthmill.search.core.budget import Budget
from synthmill.search.deduction.deducer import values_of
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Const,
    Expr,
    Input,
    Row,
    Term,
    inputs_of,
)
from synthmill.search.program.language import Language
from synthmill.search.program.operators import Operator

_MOST_COLUMNS, _MOST_NUMBERS, _MOST_DATES = 40, 40, 8
_MOST_IN_A_CELL = 4
LONGEST_CELL = 500  # A longer cell is not cut into fields, or searched for numbers and dates.
_ROWS_COMPARED = 30
_BYTES = re.compile(r"(?:#|0x)?((?:[0-9A-Fa-f]{2}){3,4})")  # A colour, or an address.
_SPANS = "minute", "hour", "year", "month", "second", "workday"


class Sources:
    """Its terms have values on the examples alone, and on each of them."""

    def __init__(
        self, language: Language, rows: tuple[Row, ...], sample: tuple[Row, ...], budget: Budget
    ) -> None:
        self.language, self.rows, self.budget = language, rows, budget
        self.sample = sample[:: len(sample) // _ROWS_COMPARED + 1]
        cells = islice(enumerate(zip(*rows, strict=True)), _MOST_COLUMNS)
        self.columns = [Term(Input(index), language.input_cost, own) for index, own in cells]
        self._short = [each for each in self.columns if max(map(len, each.values)) <= LONGEST_CELL]

    def call(self, operator: Operator, *args: Any) -> Term:
        """An argument that is no term is a constant."""
        terms = [
            a if isinstance(a, Term) else Term(Const(a), 0, (a,) * len(self.rows)) for a in args
        ]
        exprs = [term.expr for term in terms]
        cost = operator.price(exprs) + sum(term.cost for term in terms)
        return Term(operator.call(*exprs), cost, values_of(operator, terms))

    def term(self, expr: Expr) -> Term:
        return self.language.term(expr, self.rows)

    @cached_property
    def texts(self) -> list[Term]:
        """The columns, and their outer fields and words."""
        fields = (field for each in self._short for field in self._fields(each))
        return self.distinct([*self.columns, *fields], keep=3)

    def _fields(self, column: Term) -> Iterator[Term]:
        if found := _BYTES.fullmatch(column.values[0]):
            starts = range(found.start(1), found.end(1), 2)
            yield from (self.call(substring, column, start, start + 2) for start in starts)
        if column.values[0].isalnum():
            return
        for token, n in product(("word", "alphanumeric"), (1, -1)):
            yield self.term(match.call(column.expr, Call(token), Const(n)))
        for mark, n in product(",;/|:@", (1, -1, 2, -2)):
            if mark in column.values[0]:
                yield self.call(trim, self.call(split, column, mark, n))

    @cached_property
    def numbers(self) -> list[Term]:
        """Those of cells that are little else come first, and parts of dates last."""
        found = [each for column in self._short for each in self._numbers_in(column)]
        counts = {c.expr: len(numbers(c.values[0], ".")) for c in self._short}
        kept = sorted(self.distinct(found), key=lambda term: counts[_source(term)])
        return kept[:_MOST_NUMBERS]

    def _numbers_in(self, column: Term) -> Iterator[Term]:
        count = min(len(numbers(column.values[0], ".")), _MOST_IN_A_CELL)
        styles = "." + "," * any("," in cell for cell in column.values)
        for style, n in product(styles, [*range(1, count + 1), *[-1] * bool(count)]):
            yield self.call(read_number, column, style, n)
        assert isinstance(column.expr, Input)
        if any(FEET.search(row[column.expr.index]) for row in (*self.rows, *self.sample)):
            for n in 1, 2, -1:
                digits = self.term(match.call(column.expr, Call("number"), Const(n)))
                yield self.call(read_number, digits, ".", 1)

    @cached_property
    def readings(self) -> list[Term]:
        """Every way to read a date, including those that fail on some example."""
        found = read_date_arguments(self.rows)
        return [self.call(read_date, self.term(text), *rest) for text, *rest in found]

    @cached_property
    def dates(self) -> list[Term]:
        """Readings that only the other rows tell apart are both kept, such as two orders."""
        read = self.distinct(self.readings, keep=2)[:_MOST_DATES]
        days, clocks = ([d for d in read if d.values[0].known == k] for k in ("ymd", "HMS"))
        joined = (self.call(with_time, *pair) for pair in product(days[:2], clocks[:2]))
        return self.distinct([*read, *joined], keep=2)

    @cached_property
    def quantities(self) -> list[Term]:
        """The numbers that are the only ones in their cells."""
        counts = {c.expr: {len(numbers(cell, ".")) for cell in c.values} for c in self._short}
        return [term for term in self.numbers if counts[_source(term)] == {1}]

    @cached_property
    def whole_dates(self) -> list[Term]:
        """The dates that have a year and a day, and the times, in the styles that need no guess."""
        usual = (term for term in self.dates if _style(term).value in ORDERS[:2])
        return [t for t in usual if {m.known for m in t.values} in ({"ymd"}, {"ymdHMS"}, {"HMS"})]

    @cached_property
    def calendar(self) -> list[Term]:
        """The day of the week and the month of the first date, as numbers."""
        days = [each for each in self.whole_dates if each.values[0].known != "HMS"][:1]
        texts = (self.call(format_date, day, f, ENGLISH) for day in days for f in ("{E}", "{M}"))
        return [self.call(read_number, text, ".", 1) for text in texts]

    @cached_property
    def days(self) -> list[Term]:
        return self._between(["day"])

    @cached_property
    def spans(self) -> list[Term]:
        weeks = [self.call(quotient, days, 7) for days in self.days]
        return [*self.days, *self._between(_SPANS), *weeks, *self._other_workdays()]

    def _other_workdays(self) -> Iterator[Term]:
        """These count the first day too: with the last as NETWORKDAYS does, and without it."""
        for days in self.days[:_MOST_IN_A_CELL]:
            assert isinstance(days.expr, Call)
            start, stop = map(self.term, days.expr.args[:2])
            eve, last = (self.call(shift_date, each, -1, "day") for each in (start, stop))
            if NO_OUTPUT not in eve.values + last.values and min(days.values) >= 0:
                yield from (self.call(time_between, eve, end, "workday") for end in (stop, last))

    def _between(self, units: Iterable[str]) -> list[Term]:
        """The time between each two dates that are read in the same style."""
        return self.distinct(
            (
                self.call(time_between, a, b, unit)
                for (a, b), unit in product(permutations(self.dates, 2), units)
                if _style(a) == _style(b) or a.values[0].known != b.values[0].known
                if a.values != b.values
            ),
            keep=2,
        )

    def distinct(self, terms: Iterable[Term], keep: int = 1) -> list[Term]:
        """Of terms that agree on the examples, those that fit most other rows and differ there."""
        groups = defaultdict[tuple[Any, ...], list[Term]](list)
        for term in sorted(terms, key=attrgetter("cost")):
            if NO_OUTPUT not in term.values:
                groups[term.values].append(term)
        kept = (term for group in groups.values() for term in self._best(group, keep))
        return sorted(kept, key=attrgetter("cost"))

    def _best(self, group: list[Term], keep: int) -> list[Term]:
        if len(group) == 1 or isinstance(group[0].expr, Input):
            return group[:1]
        self.budget.check()
        by_failures = defaultdict[int, dict[tuple[Any, ...], Term]](dict)
        for term in group[:_MOST_IN_A_CELL]:
            values = self.language.term(term.expr, self.sample).values
            by_failures[values.count(NO_OUTPUT)].setdefault(values, term)
            if len(by_failures.get(0, ())) == keep:
                break
        return list(by_failures[min(by_failures)].values())[:keep]


sources_of = cached(64)(Sources)


def _style(date: Term) -> Any:
    readings = (c for c in calls_in(date.expr) if c.operator == read_date.name)
    return next(readings).args[1]


def _source(reading: Term) -> Expr:
    return Input(min(inputs_of(reading.expr)))
