"""Windows that may give a wanted column: ranks, totals of a group, running totals and shares."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.solver.holes import ranks
from synthmill.domains.tables.solver.holes.derived import dates
from synthmill.domains.tables.solver.holes.predicates import is_ordered, order_bits
from synthmill.domains.tables.solver.states import State

MANY_ROWS = 200
_Order = tuple[s.Key, ...]
# A cell is set against its group's aggregate, by this sign, for so many bits.
_RELATIVE = ("sum", "/", 1), ("mean", "-", 2), ("max", "/", 3), ("min", "-", 3), ("mean", "/", 3)


class Use(NamedTuple):
    """A window's column as it is, or its own column's cell set against that."""

    bits: float
    function: Any
    column: str | None = None
    order: _Order = ()
    sign: str = ""
    is_percent: bool = False


def uses(state: State, j: int) -> Iterator[Use]:
    """Each may be worked out for any of the table's partitions."""
    wanted, columns = state.goal.wanted, state.frame.columns
    values: Any = wanted.values[j]
    measures = [(bits / 2, name) for bits, name in ranks.measures(state) if columns[name].cost < 5]
    orders: list[tuple[float, _Order]] = [(bits, (s.Key(name),)) for bits, name in measures]
    if state.frame.height > MANY_ROWS:  # Sorting takes long, and dates are the likeliest order.
        orders = [each for each in orders if each[1][0].column in dates(state)]
        measures = [each for each in measures if is_ordered(columns[each[1]])]
    has_null = None in wanted.columns[j]
    if wanted.is_numeric[j] and all(v == int(v) and 0 <= v <= state.height for v in values):
        yield from (Use(0.5, "count"), Use(2.5, "row_number"))
        for bits, name in measures:
            yield Use(bits + 2, "count_distinct", name)
            for more, function in (1, "rank"), (1.5, "row_number"), (2, "dense_rank"):
                yield Use(bits + more, function, None, (s.Key(name, True),))
                yield Use(bits + more + 0.1, function, None, (s.Key(name),))
    for bits, name in measures:
        if wanted.fits(columns[name]) >> j & 1:
            yield from (
                Use(bits + 1.5, function, name) for function in ("max", "min", "first", "last")
            )
            for more, order in [(0.5, ()), *orders] if has_null else ():
                yield from (Use(bits + more + 2, each, name, order) for each in ("lag", "lead"))
        if not wanted.is_numeric[j] or columns[name].type == "text":
            continue
        bits += order_bits(name, columns[name])
        yield from (Use(bits + 1, "sum", name), Use(bits + 1, "mean", name))
        yield from (Use(bits + more + 1, f, name, (), sign) for f, sign, more in _RELATIVE)
        yield Use(bits + 3, "sum", name, (), "/", True)
        for more, order in (1.5, ()), *orders:
            yield Use(bits + more + 1.5, "running_sum", name, order)
            yield from [Use(bits + more + 2.5, "lag", name, order, "-")] * has_null


def steps_for(state: State, use: Use, per: s.Names) -> s.Steps:
    """The last of them makes the column."""
    base, meaning = ranks.window_name(use.function, use.column, per), (use[1:4], per)
    window = s.Window(state.name_for(base, meaning), use.function, use.column, per, use.order)
    if not (use.sign and use.column):
        return (window,)
    value = s.op(use.sign, s.Col(use.column), s.Col(window.name))
    value = s.op("*", value, s.Lit(100)) if use.is_percent else value
    name = "percent" if use.is_percent else "share" if use.sign == "/" else "change"
    return window, s.Compute(state.name_for(f"{name}_{use.column}", value), value)
