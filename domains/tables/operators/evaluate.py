"""The plain evaluator, which defines what a pipeline means. Every step keeps the rows' order."""

from collections.abc import Iterable, Mapping
from itertools import compress
from typing import NamedTuple

from synthmill.domains.tables.operators import reshaping
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Column, Frame, TableError, common_type, named
from synthmill.domains.tables.operators.functions import condition, value_of
from synthmill.domains.tables.operators.limits import check_size
from synthmill.domains.tables.operators.reductions import aggregated, in_order, windowed
from synthmill.search.program.errors import excerpt


class Context(NamedTuple):
    tables: Mapping[str, Frame]
    most_cells: float  # A step that would make a larger table is refused before it does.


def run(pipeline: s.Pipeline, context: Context) -> Frame:
    if pipeline.table not in context.tables:
        raise TableError(f"there is no table {excerpt(pipeline.table)}")
    return run_steps(pipeline.steps, context.tables[pipeline.table], context)


def run_steps(steps: Iterable[s.Step], frame: Frame, context: Context) -> Frame:
    for step in steps:
        frame = run_step(step, frame, context)
    return frame


def run_step(step: s.Step, frame: Frame, context: Context) -> Frame:
    """Raises TableError, now or when a column of the result is read."""
    columns, height = frame.columns, frame.height
    match step:
        case s.Compute(name, value):
            if (column := value_of(value, frame)).type == "boolean":
                raise TableError("a column can't hold a condition")
            return Frame(columns | {name: column}, height)
        case s.Filter(test):
            return frame.take(list(compress(range(height), condition(test, frame))))
        case s.Group(per, aggregates):
            groups = frame.groups(per)
            firsts = [group[0] for group in groups if group]
            keys = {name: columns[name].take(firsts) for name in per}
            values = {each.name: aggregated(frame, groups, each) for each in aggregates}
            return Frame(keys | values, len(groups))
        case s.Select(names, labels):
            return Frame(named(zip(labels, map(frame.__getitem__, names), strict=False)), height)
        case s.Drop(names):
            return Frame(
                {name: each for name, each in columns.items() if name not in names}, height
            )
        case s.Rename(names, labels):
            new = dict(zip(names, labels, strict=False))
            return Frame(named((new.get(name, name), c) for name, c in columns.items()), height)
        case s.Window(name):
            return Frame(columns | {name: windowed(frame, step)}, height)
        case s.Top(count, order, per, ties):
            ranks = windowed(
                frame, s.Window("", "rank" if ties else "row_number", None, per, order)
            )
            return frame.take([row for row, rank in enumerate(ranks.values) if rank <= count])
        case s.Skip(count):
            return frame.take(range(count, height))
        case s.Distinct():
            return frame.take([group[0] for group in frame.groups(list(columns)) if group])
        case s.Sort(order):
            return frame.take(in_order(frame, range(height), order))
        case s.Join():
            return _join(step, frame, run(step.right, context), context.most_cells)
        case s.Union(right):
            return _union(frame, run(right, context), context.most_cells)
    return reshaping.run_step(step, frame, context.most_cells)


def joined_names(left: Iterable[str], right: Iterable[str], table: str) -> list[str]:
    """The names that a join gives the columns of its right side."""
    taken = dict.fromkeys(left)
    own = (f"{name}_{table}" if name in taken else name for name in right)
    return list(named((name, None) for name in (*taken, *own)))[len(taken) :]


def _join(join: s.Join, left: Frame, right: Frame, most_cells: float) -> Frame:
    """A number matches its own text, so that a key needn't have one type in both tables."""
    pairs = [(left[a], right[b]) for a, b in zip(join.columns, join.right_columns, strict=False)]
    types = [common_type([a.type, b.type]) for a, b in pairs]

    def keys(side: int, height: int) -> list[tuple[s.Cell, ...]]:
        own = {str(n): pair[side].as_type(types[n]) for n, pair in enumerate(pairs)}
        return Frame(own, height).rows()

    index: dict[tuple[s.Cell, ...], list[int]] = {}
    for row, key in enumerate(keys(1, right.height)):
        if None not in key:
            index.setdefault(key, []).append(row)
    partners = [index.get(key, [-1] if join.how == "left" else []) for key in keys(0, left.height)]
    if join.how in ("semi", "anti"):
        return left.take(
            [row for row, own in enumerate(partners) if bool(own) == (join.how == "semi")]
        )
    height = sum(map(len, partners))
    check_size(join, height, len(left.columns) + len(right.columns), most_cells)
    kept = left.take([row for row, own in enumerate(partners) for _ in own]).columns
    added = right.take([row for own in partners for row in own]).columns.values()
    names = joined_names(left.columns, right.columns, join.right.table)
    return Frame(kept | dict(zip(names, added, strict=True)), height)


def paired(left: Iterable[str], right: Iterable[str]) -> dict[str, str]:
    """The column of a union's right side that goes under each of its left side."""
    own, other = list(left), list(right)
    if len(own) != len(other):
        raise TableError(
            f"a union needs as many columns in each table, not {len(own)} and {len(other)}"
        )
    return dict(zip(own, own if set(own) == set(other) else other, strict=True))


def _union(left: Frame, right: Frame, most_cells: float) -> Frame:
    def stacked(top: Column, bottom: Column) -> Column:
        type = common_type([top.type, bottom.type])
        return Column(type, lambda: [*top.as_type(type).values, *bottom.as_type(type).values])

    pairs, height = paired(left.columns, right.columns), left.height + right.height
    check_size("union", height, len(pairs), most_cells)
    return Frame({name: stacked(left[name], right[other]) for name, other in pairs.items()}, height)
