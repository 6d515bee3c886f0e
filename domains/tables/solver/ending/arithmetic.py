"""Formulas that may give a wanted column of numbers. Each is screened on one wanted cell."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, permutations, product
from typing import Any, NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.functions import FUNCTIONS
from synthmill.domains.tables.solver.holes import derived
from synthmill.domains.tables.solver.holes.derived import WORDS, Derived, literal_bits
from synthmill.domains.tables.solver.holes.predicates import order_bits
from synthmill.domains.tables.solver.holes.unpivots import column_sets
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import Mask, rows_in

_MOST_ROWS, _FEW_ROWS, _MOST_OPERANDS, _FEW_OPERANDS = 20, 3, 20, 7


class Probe(NamedTuple):
    """A wanted number, how far a value may be from it, and the rows that it may belong to."""

    target: float
    room: float
    rows: list[int]


class _Operand(NamedTuple):
    bits: float
    name: str
    value: float


def probe_for(state: State, j: int, masks: Sequence[Mask]) -> Probe:
    """A large number on few rows rules out the most."""
    wanted = state.goal.wanted
    cells: list[Any] = wanted.columns[j]
    known = (i for i, cell in enumerate(cells) if cell is not None)
    best = min(known, key=lambda i: (cells[i] in (0, 1), masks[i].bit_count(), -abs(cells[i])))
    rows = list(islice(rows_in(masks[best]), _MOST_ROWS))
    return Probe(cells[best], wanted.tolerance(j, cells[best], False), rows)


def _operands(state: State, row: int, most: int) -> list[_Operand]:
    found = []
    for name in derived.numeric(state)[:most]:
        if (value := (column := state.frame[name]).values[row]) is not None:
            bits = max(state.bits(column) / 2, column.cost) + order_bits(name, column)
            found.append(_Operand(bits, name, value))
    return found


def _pairs(operands: Sequence[_Operand]) -> Iterator[tuple[float, str, _Operand, _Operand]]:
    for a, b in combinations(operands, 2):
        x, y = a.value, b.value
        yield from ((x + y, "+", a, b), (x * y, "*", a, b), (x - y, "-", a, b), (y - x, "-", b, a))
        yield from [(x / y, "/", a, b), (y / x, "/", b, a)] if x and y else ()


def _call(sign: str, a: _Operand, b: _Operand) -> s.Expr:
    return s.op(sign, s.Col(a.name), s.Col(b.name))


def of_two(state: State, probe: Probe) -> Iterator[Derived]:
    target, room, rows = probe
    for row in rows:
        operands = _operands(state, row, _MOST_OPERANDS)
        state.goal.counter.spend(10 + len(operands) ** 2 / 2)
        for value, sign, a, b in _pairs(operands):
            if abs(value - target) <= room:
                bits, name = a.bits + b.bits + 1.5, f"{a.name}_{WORDS[sign]}_{b.name}"
                yield bits, name, _call(sign, a, b)
                if sign == "+":  # This one takes a missing value for 0.
                    yield bits + 1, name, _call("sum_of", a, b)
            elif sign == "/" and abs(100 * value - target) <= room:
                yield a.bits + b.bits + 3, "percent", s.op("*", _call(sign, a, b), s.Lit(100))
            for factor in state.goal.numbers if sign == "/" else ():
                if factor != 100 and abs(factor * value - target) <= room:
                    yield a.bits + b.bits + 3, "rate", s.op("*", _call(sign, a, b), s.Lit(factor))
    for start, end in permutations(derived.dates(state)[:4], 2):
        yield 3, "days", s.op("days_between", s.Col(start), s.Col(end))


def of_three(state: State, probe: Probe) -> Iterator[Derived]:
    """The third may be one of the first two, as in a relative change."""
    target, room, rows = probe
    for row in rows if len(rows) <= _FEW_ROWS else ():
        operands = _operands(state, row, _FEW_OPERANDS)
        state.goal.counter.spend(10 + len(operands) ** 3 * 2)
        for (value, sign, a, b), c in product(_pairs(operands), operands):
            z, bits, is_new = c.value, a.bits + b.bits + c.bits + 4, c not in (a, b)
            results = [("+", value + z), ("-", value - z), ("*", value * z)] if is_new else []
            results += [("/", value / z)] if z and (is_new or sign in "+-") else []
            for outer, result in results:
                if abs(result - target) <= room:
                    yield bits, "result", s.op(outer, _call(sign, a, b), s.Col(c.name))
                elif outer == "/" and abs(100 * result - target) <= room:
                    ratio = s.op(outer, _call(sign, a, b), s.Col(c.name))
                    yield bits + 1, "percent", s.op("*", ratio, s.Lit(100))
            if sign == "+" and value and abs(z / value - target) <= room:
                yield bits, "share", s.op("/", s.Col(c.name), _call(sign, a, b))


def across(state: State, probe: Probe) -> Iterator[Derived]:
    """The sum, mean, least or most of a row's like columns."""
    columns = state.frame.columns
    if "across" not in state.cache:
        sets = {names: bits for bits, names in sorted(column_sets(state), reverse=True)}
        numeric = ((n, b) for n, b in sets.items() if all(columns[c].type != "text" for c in n))
        state.cache["across"] = [(names, bits) for names, bits in numeric if names[1:]]
    for (names, bits), row in product(state.cache["across"], probe.rows):
        cells = [columns[name].values[row] for name in names]
        state.goal.counter.spend(5)
        for name in "sum", "mean", "max", "min":
            value = FUNCTIONS[f"{name}_of"].run(*cells)
            if value is not None and abs(value - probe.target) <= probe.room:
                yield bits + 1.5, name, s.op(f"{name}_of", *map(s.Col, names))


def scaled(state: State, probe: Probe) -> Iterator[Derived]:
    """A factor or an offset is solved for, and given as few digits as will do."""
    target, room, rows = probe
    for row in rows if target and len(rows) <= _FEW_ROWS else ():
        for bits, name, value in (
            each for each in _operands(state, row, _FEW_OPERANDS) if each.value
        ):
            state.goal.counter.spend(15)
            for sign, exact in ("*", target / value), ("/", value / target), ("+", target - value):
                short = (float(f"{exact:.{digits}g}") for digits in range(1, 5))
                run = FUNCTIONS[sign].run
                if found := next(
                    (c for c in short if c and abs(run(value, c) - target) <= room), 0
                ):
                    own, number = ("-", -found) if sign == "+" and found < 0 else (sign, found)
                    number = int(number) if number == int(number) else number
                    more = 1 if number in state.goal.numbers else literal_bits(number)
                    yield bits + more + 2, f"{name}_scaled", s.op(own, s.Col(name), s.Lit(number))
