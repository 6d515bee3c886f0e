"""Columns that may be a wanted one which the table lacks. Most are screened on one row first."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, islice, permutations, product
from math import log2
from operator import or_
from typing import Any

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import as_text
from synthmill.domains.tables.operators.functions import FUNCTIONS
from synthmill.domains.tables.solver.holes import derived, ranks
from synthmill.domains.tables.solver.holes.predicates import (
    comparisons,
    guessed_atoms,
    likely_atoms,
)
from synthmill.domains.tables.solver.holes.unpivots import column_sets
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import Mask, canonical, rows_by_value, rows_in

Derived = derived.Derived
_ROWS_SCREENED, _MOST_OPERANDS, _MOST_IN_THREES, _MOST_KEYS = 6, 24, 7, 12


def literal_bits(cell: s.Cell) -> float:
    if isinstance(cell, str):
        return 2 + 1.5 * min(len(cell), 6)
    return (
        1 if cell in (None, 0, 1) else 2 + 3.3 * len(f"{abs(cell):g}".replace(".", "").strip("0"))
    )


def computed(state: State, j: int, masks: Sequence[Mask]) -> Iterator[Derived]:
    """`masks` has the rows that each wanted row may still be."""
    goal, wanted = state.goal, state.goal.wanted
    cells = wanted.columns[j]
    if len(set(cells)) == 1:
        is_named = any(str(cells[0]) in name for name in (*state.frame.columns, *goal.tables))
        is_known = is_named or cells[0] in map(canonical, goal.hints)
        yield 2 if is_known else literal_bits(cells[0]), "constant", s.Lit(cells[0])
    # The rarest kind of cell, on the fewest rows, rules out the most.
    known = [i for i, cell in enumerate(cells) if cell is not None]
    if not known:
        return
    probe = min(known, key=lambda i: (cells[i] in (0, 1), masks[i].bit_count()))
    rows = list(
        islice(rows_in(masks[probe]), _ROWS_SCREENED if masks[probe].bit_count() < 30 else 30)
    )
    if "parts" not in state.cache:
        state.cache["parts"] = list(derived.parts(state))
    yield from state.cache["parts"]
    if wanted.is_numeric[j]:
        room = wanted.tolerance(j, cells[probe], False)  # type: ignore[arg-type]
        yield from _arithmetic(state, rows, cells[probe], room)
        yield from _scaled(state, j, masks)
    else:
        for row in rows:
            yield from _united(state, row, str(cells[probe]))
    yield from _gaps_filled(state, j)
    yield from _labelled(state, j, masks)


def _arithmetic(state: State, rows: Sequence[int], target: Any, room: float) -> Iterator[Derived]:
    columns, found = state.frame.columns, dict[s.Expr, tuple[float, str]]()
    names = derived.numeric(state)[:_MOST_OPERANDS]
    bits = {
        name: state.bits(columns[name]) / (2 if columns[name].cost < 1 else 1.5) for name in names
    }
    for row in rows:
        own = [(n, value) for n in names if (value := columns[n].values[row]) is not None]
        state.goal.counter.spend(len(own) ** 2 + min(len(own), _MOST_IN_THREES) ** 3 * 2)
        for place, ((a, x), (b, y)) in enumerate(permutations(own, 2)):
            pairs = {"-": x - y, "/": x / y if y else None} | (
                {"+": x + y, "*": x * y} if names.index(a) < names.index(b) else {}
            )
            for sign, value in pairs.items():
                if value is None:
                    continue
                for more, expr in _finished(
                    value, sign, a, b, own, target, room, len(own) <= _MOST_IN_THREES
                ):
                    found.setdefault(
                        expr, (bits[a] + bits[b] + more, f"{a}_{derived.WORDS[sign]}_{b}")
                    )
    yield from ((own, name, expr) for expr, (own, name) in found.items())
    for own_bits, names_of in dict(
        (t, (b, t)) for b, t in sorted(column_sets(state), reverse=True)
    ).values():
        if len(names_of) > 1 and all(columns[name].type != "text" for name in names_of):
            for name in "sum", "mean", "max", "min":
                run, picked = FUNCTIONS[f"{name}_of"].run, [columns[n].values for n in names_of]
                values = (run(*(column[row] for column in picked)) for row in rows)
                if any(value is not None and abs(value - target) <= room for value in values):
                    yield own_bits + 1.5, name, s.op(f"{name}_of", *map(s.Col, names_of))
    for a, b in permutations(derived.dates(state)[:4], 2):
        yield 3, "days", s.op("days_between", s.Col(a), s.Col(b))


def _finished(
    value: float,
    sign: str,
    a: str,
    b: str,
    own: Sequence[tuple[str, Any]],
    target: float,
    room: float,
    in_threes: bool,
) -> Iterator[tuple[float, s.Expr]]:
    """The ways to get the target from two columns' value: as it is, as a percentage, or by a third."""

    def pair() -> s.Expr:
        return s.op(sign, s.Col(a), s.Col(b))

    if abs(value - target) <= room:
        yield 1.5, pair()
    if sign == "/" and abs(100 * value - target) <= room:
        yield 3, s.op("*", pair(), s.Lit(100))
    for c, z in own if in_threes else (each for each in own if each[0] in (a, b)):
        for outer, result in (
            ("+", value + z),
            ("-", value - z),
            ("*", value * z),
            ("/", z and value / z),
        ):
            if abs(result - target) <= room and (
                c not in (a, b) or (outer, sign) in (("/", "-"), ("/", "+"))
            ):
                yield 6, s.op(outer, pair(), s.Col(c))
        if sign == "-" and z and abs(100 * value / z - target) <= room:
            yield 7, s.op("*", s.op("/", pair(), s.Col(c)), s.Lit(100))
        if sign == "+" and value and abs(z / value - target) <= room:
            yield 6, s.op("/", s.Col(c), pair())


def _scaled(state: State, j: int, masks: Sequence[Mask]) -> Iterator[Derived]:
    """A factor or an offset is solved for on the largest wanted number, and tried at each length."""
    cells = state.goal.wanted.columns[j]
    probe = max(range(len(cells)), key=lambda i: abs(cells[i] or 0))  # type: ignore[arg-type]
    target: Any = cells[probe]
    if not target or masks[probe].bit_count() > _ROWS_SCREENED or len(set(cells)) < 2:
        return
    room, columns = state.goal.wanted.tolerance(j, target, False), state.frame.columns
    for name, row in product(derived.numeric(state)[:_MOST_IN_THREES], rows_in(masks[probe])):
        if not (value := columns[name].values[row]):
            continue
        for sign, exact in ("*", target / value), ("/", value / target), ("+", target - value):
            for digits in range(1, 5):
                constant = float(f"{exact:.{digits}g}")
                if constant and abs(FUNCTIONS[sign].run(value, constant) - target) <= room:
                    number = int(constant) if constant.is_integer() else constant
                    bits = 1 if number in state.goal.numbers else literal_bits(number)
                    expr = s.op(
                        "-" if sign == "+" and number < 0 else sign,
                        s.Col(name),
                        s.Lit(abs(number) if sign == "+" else number),
                    )
                    yield state.bits(columns[name]) + bits + 1, f"{name}_scaled", expr
                    break


def _united(state: State, row: int, target: str) -> Iterator[Derived]:
    """Reads the text as cells of this row, with one separator between them."""
    columns = state.frame.columns
    cells = [
        (n, text) for n, c in columns.items() if c.cost < 6 and (text := as_text(c.values[row]))
    ]

    def ways(rest: str, separator: str, depth: int) -> Iterator[s.Names]:
        for name, text in cells if depth else ():
            if rest == text:
                yield (name,)
            elif rest.startswith(text + separator):
                after = rest[len(text + separator) :]
                yield from ((name, *more) for more in ways(after, separator, depth - 1))

    for separator in dict.fromkeys([*state.goal.separators, ""]):
        for names in islice(ways(target, separator, 5), 20):
            if names[1:]:
                bits = 1 + sum(state.bits(columns[name]) / 2 for name in names)
                yield bits, "_".join(names), s.op("unite", s.Lit(separator), *map(s.Col, names))


def _gaps_filled(state: State, j: int) -> Iterator[Derived]:
    wanted, columns = state.goal.wanted, state.frame.columns
    usable = [
        n for n, c in columns.items() if c.cost < 6 and (c.type == "text" or wanted.has_numbers[j])
    ]
    values = {name: set(map(canonical, rows_by_value(columns[name]))) for name in usable}
    sharing = [name for name in usable if not values[name].isdisjoint(wanted.values[j])]
    for name in (each for each in sharing if None in values[each]):
        bits, absent = state.bits(columns[name]) / 2 + 1, wanted.values[j] - values[name]
        for constant in absent if len(absent) == 1 else [0] * wanted.is_numeric[j]:
            yield (
                bits + literal_bits(constant),
                name,
                s.op("coalesce", s.Col(name), s.Lit(constant)),
            )
        others = [(1.0, each, s.Col(each)) for each in sharing if each != name]
        for more, _, other in [*others, *state.cache["parts"]]:
            yield bits + more, name, s.op("coalesce", s.Col(name), other)
    gappy = [name for name in sharing if not columns[name].cost][:6]
    for size in range(3, len(gappy) + 1):
        for names in combinations(gappy, size):
            yield 2 + size / 2, names[0], s.op("coalesce", *map(s.Col, names))


def _labelled(state: State, j: int, masks: Sequence[Mask]) -> Iterator[Derived]:
    """A few labels, which a condition or the value of a column chooses among."""
    wanted, columns = state.goal.wanted, state.frame.columns
    rows: dict[s.Cell, Mask] = {}
    for cell, mask in zip(wanted.columns[j], masks, strict=True):
        rows[cell] = rows.get(cell, 0) | mask
    if not 1 < len(rows) <= _MOST_KEYS or sum(rows.values()) != (every := reduce(or_, masks)):
        return
    hints = set(map(canonical, state.goal.hints))
    labels = sum(1 if label in hints else literal_bits(label) / 2 for label in rows)
    if len(rows) <= 4:
        atoms = [
            a
            for n, c in columns.items()
            if c.cost < 5
            for a in (
                *likely_atoms(state, n, c),
                *guessed_atoms(state, n, c, next(iter(rows.values()))),
            )
        ]
        atoms = sorted([*atoms, *comparisons(state)], key=lambda atom: atom.bits)
        # A decision list takes the label that is cheapest to tell from the rest, again and again.
        left, chosen, bits = dict(rows), [], labels
        while len(left) > 1:
            by_rows = {mask: label for label, mask in left.items()}
            atom = next((atom for atom in atoms if atom.mask & sum(by_rows) in by_rows), None)
            if atom is None:
                break
            del left[label := by_rows[atom.mask & sum(by_rows)]]
            chosen.append((atom.tests()[0].condition, label))
            bits += atom.bits
        else:
            value: s.Expr = s.Lit(next(iter(left)))
            for test, label in reversed(chosen):
                assert test is not None
                value = s.op("if", test, s.Lit(label), value)
            yield bits, "label", value
    for name in state.plain:
        keys = {key: mask for key, mask in rows_by_value(columns[name]).items() if key is not None}
        pairs = [(key, label) for key, m in keys.items() for label, own in rows.items() if m & own]
        if len(pairs) == len(keys) <= _MOST_KEYS and every:
            texts = (s.Lit(as_text(cell)) for pair in pairs for cell in pair)
            bits = state.bits(columns[name]) + labels + len(keys) * (1 + log2(len(rows)))
            yield bits, "label", s.op("lookup", s.Col(name), *texts)


def windows(state: State, j: int) -> Iterator[tuple[float, s.Steps]]:
    """The last of each one's steps makes the column."""
    wanted, columns = state.goal.wanted, state.frame.columns
    values: Any = wanted.values[j]
    is_count = wanted.is_numeric[j] and all(v == int(v) and 0 <= v <= state.height for v in values)
    measures = [
        (bits, n)
        for bits, n in ranks.measures(state)
        if wanted.is_numeric[j] == (columns[n].type != "text")
    ]
    orders = [
        (bits / 2, (s.Key(n, False),)) for bits, n in ranks.measures(state) if columns[n].cost < 5
    ]
    both_ways = [
        (b + 0.1 * (not down), (s.Key(key.column, down),))
        for b, (key,) in orders
        for down in (True, False)
    ]

    def window(
        bits: float, function: Any, name: str | None, order: Any = ()
    ) -> tuple[float, s.Steps]:
        own = "_".join(filter(None, [function, name, "window"]))
        return key_bits + bits, (s.Window(own, function, name, per, order),)

    for key_bits, per in ranks.partitions(state):  # noqa: B007
        if is_count:
            yield window(0.5, "count", None)
            yield window(1.5, "row_number", None)
            for bits, order in both_ways:
                yield from (
                    window(bits + 1 + n / 2, f, None, order)
                    for n, f in enumerate(("rank", "row_number", "dense_rank"))
                )
            yield from (window(b + 2, "count_distinct", n) for b, n in ranks.measures(state) if per)
        for bits, name in measures:
            if name in per:
                continue
            is_inside = wanted.fits(columns[name]) >> j & 1
            yield from (
                window(bits / 2 + 1.5, each, name) for each in ("max", "min", "first") if is_inside
            )
            for more, order in [(0.5, ()), *orders] if is_inside and wanted.has_null else ():
                yield from (
                    window(bits / 2 + more + 2, each, name, order) for each in ("lag", "lead")
                )
            if not wanted.is_numeric[j]:
                continue
            for function, sign in (
                ("sum", "/"),
                ("mean", "-"),
                ("max", "/"),
                ("max", "-"),
                ("min", "-"),
                ("mean", "/"),
            ):
                own_bits, (step,) = window(bits / 2 + 1, function, name)
                yield from [(own_bits, (step,))] * (
                    (function, sign) in (("sum", "/"), ("mean", "-"))
                )
                relative = s.op(sign, s.Col(name), s.Col(step.name))  # type: ignore[union-attr]
                is_share = function == "sum"
                yield (
                    own_bits + 2 - is_share,
                    (
                        step,
                        s.Compute(f"share_{name}" if is_share else f"relative_{name}", relative),
                    ),
                )
                if is_share:
                    yield (
                        own_bits + 2,
                        (step, s.Compute(f"percent_{name}", s.op("*", relative, s.Lit(100)))),
                    )
            for more, order in [(1.5, ()), *orders]:
                yield window(bits / 2 + more + 1.5, "running_sum", name, order)
                if None in wanted.columns[j]:
                    own_bits, (step,) = window(bits / 2 + more + 2.5, "lag", name, order)
                    yield (
                        own_bits,
                        (
                            step,
                            s.Compute(f"change_{name}", s.op("-", s.Col(name), s.Col(step.name))),
                        ),
                    )  # type: ignore[union-attr]
