"""Finds arithmetic on the row's numbers that gives a number of the outputs.

Formulas are enumerated without constants, and each is then tried with those that can be solved for.
By the principle of minimum description length, one is kept only if it takes fewer bits to describe
than the digits that it explains.
"""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Context, Decimal, localcontext
from itertools import combinations, islice, pairwise, permutations, product
from math import log2
from operator import attrgetter
from typing import Any, NamedTuple

from synthmill.domains.text.computed import constants
from synthmill.domains.text.computed.constants import Interval, figures, roundest
from synthmill.domains.text.computed.sources import Sources
from synthmill.domains.text.computed.targets import Target, Targets, tokens
from synthmill.domains.text.operators.numbers.arithmetic import (
    FACTORS,
    absolute,
    add,
    divide,
    multiply,
    quotient,
    remainder,
    round_to,
    significant,
    subtract,
)
from synthmill.domains.text.operators.numbers.exact import to_amount
from synthmill.domains.text.operators.numbers.units import convert
from synthmill.search.program.expression import NO_OUTPUT, Const, Term, inputs_of, walk
from synthmill.search.program.operators import Operator

_MOST_FORMULAS = 6  # For one target.
_MARGIN = 30  # A formula that costs this much more than the cheapest is no alternative to it.
# Formulas of one, two and three numbers are not tried once another costs less than this.
_CHEAP_ENOUGH = 0, 36, 60
# So many of the row's first numbers are tried in threes, and in pairs that may get a constant.
_MOST_OPERANDS_OF_THREE, _MOST_OPERANDS_OF_TWO = 10, 12
_BITS_IN_A_CONSTANT, _BITS_IN_A_DIGIT, _BITS_IN_UNITS = 2, 3.3, 7
_SUBUNITS = 12, 60, 16, 14, 24  # So many of a smaller unit make a larger, as inches make a foot.
_ARITHMETIC = Context(prec=40, traps=[])
_ONE = Decimal(1)


class _Formula(NamedTuple):
    """Its values are worked out at once, and its term only if they fit."""

    values: tuple[Decimal, ...]
    bits: float
    operator: Operator | None
    args: tuple[Any, ...]  # With no operator, the term itself.


class _Wanted(NamedTuple):
    """A way in which a target may have been rounded."""

    intervals: list[Interval]
    rounding: tuple[Any, ...] = ()  # The operator that does it, unless the format does, and more.


_QUICK = {
    add: Decimal.__add__,
    subtract: Decimal.__sub__,
    multiply: Decimal.__mul__,
    divide: Decimal.__truediv__,
}


def find_formulas(sources: Sources, others: Sequence[Term], targets: Targets) -> list[Term]:
    """`others` are the numbers that the row gives, but doesn't have."""
    with localcontext(_ARITHMETIC):
        search, found = _Search(sources, others, targets), []
        unexplained = set()
        for target in targets.numbers:
            found += (own := search.fits(target))
            unexplained |= set() if own else {target}
        for whole, rest in (pair for some in targets.by_place for pair in pairwise(some)):
            gaps = set(map(Decimal.__sub__, whole.values, rest.values))
            is_range = len(gaps) == 1 < len(whole.values)
            if (whole in unexplained or rest in unexplained) and not is_range:
                found += search.in_two_units(whole, rest)
    return found


class _Search:
    def __init__(self, sources: Sources, others: Sequence[Term], targets: Targets) -> None:
        self._sources, self._margin = sources, targets.margin
        self._words = tokens(" ".join([*sources.rows[0], targets.outputs[0]]))
        read, every = sources.numbers, [*sources.numbers, *others]
        self._read = [_Formula(t.values, log2(len(read)), None, (t,)) for t in read]
        self._others = [_Formula(t.values, 1 + log2(len(every)), None, (t,)) for t in others]
        self._levels = [[*self._read, *self._others], list(self._of_two())]

    def fits(self, target: Target) -> list[Term]:
        """The cheapest formulas. Longer ones are tried only while no cheap one fits."""
        room, ways, found = target.bits - self._margin, list(_roundings(target)), list[Term]()
        for length, enough in enumerate(_CHEAP_ENOUGH):
            self._sources.budget.check()
            if any(term.cost < enough for term in found):
                break
            for way in ways if length < 2 else ways[:1]:
                fitting = self._fitting(length, way, room)
                found += [self._rounded(self._term(each), way) for each in fitting]
        found = sorted((t for t in found if NO_OUTPUT not in t.values), key=attrgetter("cost"))
        return [term for term in found[:_MOST_FORMULAS] if term.cost <= found[0].cost + _MARGIN]

    def _fitting(self, length: int, way: _Wanted, room: float) -> Iterator[_Formula]:
        """Where there are many formulas they get no constants, or some would fit by chance."""
        if length < 2:
            yield from (f for each in self._levels[length] for f in self._fitted(each, way, room))
        if length == 1:
            later = range(_MOST_OPERANDS_OF_TWO, len(self._read))
            yield from _plain(
                ((a, self._read[n]) for n in later for a in self._read[:n]), way, room
            )
        elif length == 2:
            read = self._read[:_MOST_OPERANDS_OF_THREE]
            pairs = (pair for a, b in combinations(read, 2) for pair in _combined(a, b))
            yield from _plain(product(pairs, read), way, room)

    def in_two_units(self, whole: Target, rest: Target) -> Iterator[Term]:
        """The parts of an amount that is written in a larger and a smaller unit."""
        call, places = self._sources.call, min(v.as_tuple().exponent for v in rest.values)
        for size in (n for n in _SUBUNITS if 0 <= min(rest.values) <= max(rest.values) < n):
            total = Target(tuple(a * size + b for a, b in zip(*whole, *rest, strict=True)))
            for term in self.fits(total)[:1] if max(whole.values) > 0 else ():
                # Rounding comes first, or the smaller unit could round up to a whole larger one.
                term = call(round_to, term, to_amount(_ONE.scaleb(int(places))), "nearest")
                yield from (call(quotient, term, size), call(remainder, term, size))

    def _of_two(self) -> Iterator[_Formula]:
        operands = [*self._read, *self._others][:_MOST_OPERANDS_OF_TWO]
        for a, b in combinations(operands, 2):
            if a.args[0] in self._sources.numbers or b.args[0] in self._sources.numbers:
                yield from _combined(a, b)
                yield _Formula(
                    tuple(map(abs, (gap := _call(subtract, a, b)).values)),
                    gap.bits + 2,
                    absolute,
                    (gap,),
                )
        for a, b in permutations(self._read[:_MOST_OPERANDS_OF_TWO], 2):
            yield _call(divide, _call(subtract, b, a), a._replace(bits=0))
            share = _call(divide, b, 100)
            yield from (_call(multiply, a, _call(way, 1, share)) for way in (add, subtract))
        for a, b in pairwise(self._read):
            sizes = (size for size in _SUBUNITS if 0 <= min(b.values) <= max(b.values) < size)
            yield from (_call(add, _call(multiply, a, n), b._replace(bits=0)) for n in sizes)
        yield from self._sums()

    def _sums(self) -> Iterator[_Formula]:
        """Those of three or more numbers that stand together, and degrees with minutes."""
        ordered = sorted(self._read, key=lambda each: _place(each.args[0]))
        for start, total in enumerate(ordered):
            for count, each in enumerate(ordered[start + 1 :], 2):
                total = _call(add, total, each)._replace(bits=2 * each.bits + 1)
                yield from [total] * (count > 2)
        for a, b, c in zip(ordered, ordered[1:], ordered[2:], strict=False):
            parts = _call(add, _call(divide, b, 60), _call(divide, c, 3600))
            yield _call(add, a, parts)._replace(bits=a.bits + 4)

    def _fitted(self, formula: _Formula, way: _Wanted, room: float) -> Iterator[_Formula]:
        """The formula if it fits, or else with each kind of constant that makes it fit."""
        room -= bool(way.rounding)
        if formula.bits > room or not all(map(Decimal.is_finite, formula.values)):
            return
        if all(map(_holds, way.intervals, formula.values)):
            yield formula
        elif formula.bits + _BITS_IN_A_CONSTANT <= room:
            found = self._with_constants(formula, way.intervals)
            yield from (each for each in found if each.bits <= room)

    def _with_constants(self, formula: _Formula, wanted: list[Interval]) -> Iterator[_Formula]:
        values = formula.values
        if factors := constants.factors(values, wanted):
            yield from (_call(multiply, formula, k) for k in islice(roundest(factors), 2))
            if not factors.holds(Decimal(0)):
                divisors = Interval(1 / factors.high, 1 / factors.low)
                yield from (_call(divide, formula, k) for k in islice(roundest(divisors), 1))
                for usual in map(Decimal, FACTORS):
                    if divisors.holds(usual):
                        yield _call(divide, formula, usual)
                    if factors.holds(usual):
                        yield _call(multiply, formula, usual)
            pairs = sorted(constants.unit_pairs(factors), key=self._unnamed)
            yield from (self._converted(formula, units) for units in pairs[:1])
        for offset in islice(roundest(constants.offsets(values, wanted)), 1):
            # Some offset fits any one example, so even its last zeros only repeat the output's.
            zeros = max(int(offset.normalize().as_tuple().exponent), 0) * (len(values) == 1)
            shifted = _shifted(formula, offset)
            yield shifted._replace(bits=shifted.bits + _BITS_IN_A_DIGIT * zeros)
        if formula.operator is None and formula.args[0] in self._sources.numbers:
            yield from self._of_one_number(formula, wanted)

    def _of_one_number(self, number: _Formula, wanted: list[Interval]) -> Iterator[_Formula]:
        for units in constants.temperatures():
            if wanted[0].holds(convert.function(number.values[0], *units)):
                converted = self._converted(number, units)
                yield from [converted] * all(map(_holds, wanted, converted.values))
        for factor, offset in constants.lines(number.values, wanted):
            if factor == -1:
                yield _call(subtract, offset, number)
            elif factor != 1:
                line = _shifted(_call(multiply, number, factor), offset)
                # The leading digits that a factor near 1 leaves as they were are no evidence.
                kept = max(-log2(abs(factor - 1)), 0) * len(set(number.values))
                yield line._replace(bits=line.bits + kept)
        if all(number.values):
            products = constants.factors([1 / value for value in number.values], wanted)
            yield from (_call(divide, k, number) for k in islice(roundest(products), 1))

    def _converted(self, formula: _Formula, units: tuple[str, str]) -> _Formula:
        values = tuple(convert.function(value, *units) for value in formula.values)
        bits = formula.bits + _BITS_IN_A_CONSTANT + _BITS_IN_UNITS * self._unnamed(units) / 2
        return _Formula(values, bits, convert, (formula, *units))

    def _unnamed(self, units: tuple[str, str]) -> int:
        """How many of the units the first example doesn't seem to name."""
        return sum(not any(w.startswith(unit.lower()) for w in self._words) for unit in units)

    def _term(self, formula: _Formula) -> Term:
        if formula.operator is None:
            term: Term = formula.args[0]
            return term
        args = (self._term(a) if isinstance(a, _Formula) else a for a in formula.args)
        return self._sources.call(formula.operator, *args)

    def _rounded(self, term: Term, way: _Wanted) -> Term:
        return (
            self._sources.call(way.rounding[0], term, *way.rounding[1:]) if way.rounding else term
        )


def _roundings(target: Target) -> Iterator[_Wanted]:
    """To the most decimals that any example shows, or to its most significant digits."""
    values = target.values
    step = _ONE.scaleb(min(int(value.as_tuple().exponent) for value in values))
    yield _Wanted([Interval.rounding_to(value, step, "nearest") for value in values])
    if step == 1:
        for mode in "down", "up":
            yield _Wanted(
                [Interval.rounding_to(v, step, mode) for v in values], (round_to, 1, mode)
            )
    digits = max(map(figures, values))
    if all(values) and digits > 1 and len({value.as_tuple().exponent for value in values}) > 1:
        steps = (_ONE.scaleb(value.adjusted() + 1 - digits) for value in values)
        intervals = [
            Interval.rounding_to(v, s, "nearest") for v, s in zip(values, steps, strict=True)
        ]
        yield _Wanted(intervals, (significant, digits))


def _plain(
    operands: Iterable[tuple[_Formula, _Formula]], way: _Wanted, room: float
) -> Iterator[_Formula]:
    """The formulas of two operands that fit as they are. Most fail on the first example."""
    for pair in operands:
        for operator, a, b in _orders(*pair):
            if _holds(way.intervals[0], _QUICK[operator](a.values[0], b.values[0])):
                formula = _call(operator, a, b)
                if formula.bits <= room and all(map(_holds, way.intervals, formula.values)):
                    yield formula


def _holds(interval: Interval, value: Any) -> bool:
    return value is not NO_OUTPUT and value.is_finite() and interval.holds(value)


def _call(operator: Operator, *args: Any) -> _Formula:
    """An argument that is no formula is a constant."""
    count = next(len(arg.values) for arg in args if isinstance(arg, _Formula))
    columns = [a.values if isinstance(a, _Formula) else (Decimal(a),) * count for a in args]
    bits = sum(a.bits if isinstance(a, _Formula) else _bits(Decimal(a)) for a in args)
    given = tuple(a if isinstance(a, _Formula) else to_amount(Decimal(a)) for a in args)
    return _Formula(tuple(map(_QUICK[operator], *columns)), bits + 1, operator, given)


def _bits(constant: Decimal) -> float:
    is_usual = constant in FACTORS or abs(constant) == 1
    return _BITS_IN_A_CONSTANT + _BITS_IN_A_DIGIT * figures(constant) * (not is_usual)


def _shifted(formula: _Formula, offset: Decimal) -> _Formula:
    return _call(add if offset > 0 else subtract, formula, abs(offset))


def _orders(a: _Formula, b: _Formula) -> list[tuple[Operator, _Formula, _Formula]]:
    return [
        (add, a, b),
        (multiply, a, b),
        (subtract, a, b),
        (subtract, b, a),
        (divide, a, b),
        (divide, b, a),
    ]


def _combined(a: _Formula, b: _Formula) -> Iterator[_Formula]:
    return (_call(*each) for each in _orders(a, b))


def _place(number: Term) -> tuple[int, bool, int]:
    """Where a number stands in the row. The last of a cell counts from its end."""
    counts = (part.value for part in walk(number.expr) if isinstance(part, Const))
    n = next(count for count in counts if isinstance(count, int))
    return min(inputs_of(number.expr)), n < 0, n
