"""Optional columns for a later step to use: parts of cells, and arithmetic."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, permutations, product
from os.path import commonprefix

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, as_text, unused
from synthmill.domains.tables.operators.functions import is_day
from synthmill.domains.tables.solver.goal import SEPARATOR
from synthmill.domains.tables.solver.holes.predicates import order_bits
from synthmill.domains.tables.solver.states import Choice, State, cached
from synthmill.domains.tables.wanted import rows_by_value

Derived = tuple[float, str, s.Expr]  # The bits for a column, a name for it, and its value.

WORDS = {"+": "plus", "-": "minus", "*": "times", "/": "per"}
_OF_DATES = {"year": 1, "month": 1.5, "year_month": 1.5, "date_of": 1.5, "quarter": 3, "day": 3}
_MOST_PARTS, _MOST_TEXTS, _MOST_NUMBERS = 6, 200, 7


@cached
def dates(state: State) -> list[str]:
    """The columns of ISO dates."""
    texts = ((n, c) for n, c in state.frame.columns.items() if c.type == "text" and c.cost < 6)
    return [n for n, c in texts if (own := _texts(c)) and all(map(is_day, own))]


def _texts(column: Column) -> list[str]:
    return list(filter(None, rows_by_value(column)))[:_MOST_TEXTS]


def literal_bits(cell: s.Cell) -> float:
    if isinstance(cell, str):
        return 2 + 1.5 * min(len(cell), 6)
    return 2 + 3.3 * len(f"{abs(cell):g}".replace(".", "").strip("0")) if cell and cell != 1 else 1


@cached
def parts(state: State) -> list[Derived]:
    state.goal.counter.spend(len(state.frame.columns) * (5 + state.frame.height))
    return list(_parts(state))


def _parts(state: State) -> Iterator[Derived]:
    columns, with_dates = state.frame.columns, dates(state)
    for name in with_dates:
        for function, bits in _OF_DATES.items():
            if function != "date_of" or len(_texts(columns[name])[0]) > 10:
                yield columns[name].cost + bits, f"{function}_{name}", s.op(function, s.Col(name))
        if (mark := _texts(columns[name])[0][10:11]) and not state.is_sample:
            time = s.op("part", s.Col(name), s.Lit(mark), s.Lit(2))
            yield columns[name].cost + 3, f"time_{name}", time
    for name, column in columns.items():
        is_read = name in with_dates or state.ordered_by(name) != [name]
        if column.type != "text" or column.cost not in (0, 1) or is_read:
            continue
        texts = _texts(column)
        every, tidy = list(filter(None, rows_by_value(column))), s.Col(name)
        is_padded = any(text != text.strip(" ") for text in every)
        trimmed = s.op("trim", tidy) if is_padded else tidy
        yield from [(1, f"{name}_trimmed", trimmed)] * is_padded
        if len({text.lower() for text in every}) < len(every):
            yield 1.5, f"{name}_lower", s.op("lower", trimmed)
        start = re.match(r"(?s).*[\W_]|", commonprefix(texts))[0]  # type: ignore[index]  # noqa: RUF071
        if texts[1:] and start:
            yield 1, f"{name}_rest", s.op("replace", s.Col(name), s.Lit(start), s.Lit(""))
        marks = {own.strip(" ") or " " for text in texts[:5] for own in SEPARATOR.findall(text)}
        for mark in sorted({*marks, *(each[0] for each in marks)}):
            counts = [text.count(mark) + 1 for text in texts]
            bits, most = 1 + (min(counts) < 2), max(counts)
            numbers = [*range(1, min(most, _MOST_PARTS) + 1), *[-1] * (min(counts) < most)]
            for number in numbers if most <= 2 * _MOST_PARTS else ():
                value = s.op("part", s.Col(name), s.Lit(mark), s.Lit(number))
                yield bits + number / 10, f"{name}_{number if number > 0 else 'last'}", value


@cached
def numeric(state: State) -> list[str]:
    """The columns of numbers, with the likeliest measures first."""
    columns = state.frame.columns
    names = (name for name, column in columns.items() if column.type != "text")
    return sorted(names, key=lambda name: columns[name].cost // 1 + order_bits(name, columns[name]))


def _arithmetic(state: State) -> Iterator[Derived]:
    columns, names = state.frame.columns, numeric(state)
    # Keys are no measures, and they show in the wanted table as they are.
    measures = [
        n
        for n in names
        if not order_bits(n, columns[n]) and (n not in state.goal.wanted.names or columns[n].cost)
    ]
    for a, b in combinations((measures if measures[1:] else names)[:_MOST_NUMBERS], 2):
        bits = 1.5 + columns[a].cost + columns[b].cost
        for sign, x, y in (
            ("*", a, b),
            ("-", a, b),
            ("-", b, a),
            ("+", a, b),
            ("/", a, b),
            ("/", b, a),
        ):
            yield bits + (sign != "*"), f"{x}_{WORDS[sign]}_{y}", s.op(sign, s.Col(x), s.Col(y))
    for a, b in combinations(dates(state)[:3], 2):
        yield 2, f"days_from_{a}_to_{b}", s.op("days_between", s.Col(a), s.Col(b))


def _flags(state: State) -> Iterator[Derived]:
    """Their sum counts the rows that have a hinted value, and their mean is those rows' share."""
    for name, hint in product(state.plain, state.goal.hints):
        if isinstance(hint, str) and hint in rows_by_value(state.frame[name]):
            test = s.op("==", s.Col(name), s.Lit(hint))
            yield 1.5, f"is_{hint}", s.op("if", test, s.Lit(1), s.Lit(0))


def _labels(state: State) -> Iterator[Derived]:
    """Two cells that together name a wanted column, which a pivot may then make."""
    wanted, names = state.goal.wanted, state.plain[:_MOST_NUMBERS]
    labels = {*wanted.names, *(texts[0] for texts in wanted.texts)}
    for (a, b), separator in product(
        permutations(names * bool(state.height), 2), ["_", "", " ", "-", "."]
    ):
        cells = [as_text(state.frame[name].values[0]) for name in (a, b)]
        if None not in cells and separator.join(filter(None, cells)) in labels:
            yield 1, f"{a}_{b}", s.op("unite", s.Lit(separator), s.Col(a), s.Col(b))


def _all_at_once(state: State, derived: Iterable[Derived]) -> Iterator[Choice]:
    taken, steps, costs = set(state.frame.columns), [], {}
    for bits, name, value in derived:
        taken.add(own := unused(name, taken))
        steps.append(s.Compute(own, value))
        costs[own] = bits
    yield from [Choice(0, tuple(steps), costs, state.height)] * bool(steps)


def splits(state: State) -> Iterator[Choice]:
    return _all_at_once(state, chain(parts(state), _labels(state)))


def arithmetic(state: State) -> Iterator[Choice]:
    return _all_at_once(state, chain(_arithmetic(state), _flags(state)))
