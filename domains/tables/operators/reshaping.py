"""The steps that move cells between rows and columns."""

from collections.abc import Collection, Sequence
from itertools import accumulate, chain, pairwise

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import (
    Column,
    Frame,
    TableError,
    as_text,
    common_type,
    missing,
    named,
)
from synthmill.domains.tables.operators.functions import condition
from synthmill.domains.tables.operators.limits import check_size
from synthmill.domains.tables.operators.reductions import aggregated
from synthmill.search.program.errors import excerpt


def run_step(step: s.Step, frame: Frame, most_cells: float) -> Frame:
    columns, height = frame.columns, frame.height
    match step:
        case s.Pivot():
            return _pivot(step, frame, most_cells)
        case s.Unpivot():
            return _unpivot(step, frame, most_cells)
        case s.Fold():
            return _fold(step, frame, most_cells)
        case s.Explode(name, separator):
            parts = [(text or "").split(separator) for text in frame[name].as_type("text").values]
            check_size("split", sum(map(len, parts)), len(columns), most_cells)
            longer = frame.take([row for row, own in enumerate(parts) for _ in own])
            cells = [part.strip(" ") or None for part in chain(*parts)]
            return Frame(longer.columns | {name: Column("text", lambda: cells)}, longer.height)
        case s.FillDown(names):
            return Frame(columns | {name: _filled_down(frame[name]) for name in names}, height)
        case s.Transpose():
            check_size("transpose", len(columns), height, most_cells)
            type = common_type(column.type for column in columns.values())
            rows = zip(*(column.as_type(type).values for column in columns.values()), strict=True)
            return Frame(named(("", Column(type, [*row].copy)) for row in rows), len(columns))
        case s.Promote():
            header = (as_text(c.values[0]) or "" if height else "" for c in columns.values())
            rest = frame.take(range(1, height))
            typed = (column.as_numbers() for column in rest.columns.values())
            return Frame(named(zip(header, typed, strict=True)), rest.height)
        case s.Demote(blank):
            texts = (
                [None if n in blank else n, *c.as_type("text").values] for n, c in columns.items()
            )
            return Frame(named(("", Column("text", own.copy)) for own in texts), height + 1)
    raise AssertionError(step)


def _filled_down(column: Column) -> Column:
    values = column.values
    rows = (-1 if cell is None else row for row, cell in enumerate(values))
    return column.take(list(accumulate(rows, max)))


def pivot_keys(pivot: s.Pivot, frame: Frame) -> list[s.Cell]:
    keys = [key for key in dict.fromkeys(frame[pivot.column].values) if key is not None]
    return sorted(keys) if pivot.is_sorted else keys


def pivot_names(pivot: s.Pivot, keys: Sequence[s.Cell]) -> list[str]:
    """The names of a pivot's new columns, for these values of its `column` in their order."""
    prefixes = [f"{value}_" for value in pivot.values] if pivot.values[1:] else [""]
    new = (f"{prefix}{as_text(key)}" for prefix in prefixes for key in keys)
    return list(named((name, None) for name in (*pivot.per, *new)))[len(pivot.per) :]


def repeated_cell(pivot: s.Pivot, cells: Sequence[s.Cell]) -> TableError:
    """`cells` are those of `per`, and then that of `column`."""
    pairs = zip((*pivot.per, pivot.column), cells, strict=True)
    which = " and ".join(f"{excerpt(name)} is {excerpt(cell)}" for name, cell in pairs)
    return TableError(f"the pivot has one cell for several rows, in which {which}")


def _pivot(pivot: s.Pivot, frame: Frame, most_cells: float) -> Frame:
    groups, labels = frame.groups(pivot.per), frame[pivot.column].values
    names = pivot_names(pivot, keys := pivot_keys(pivot, frame))
    check_size("pivot", len(groups), len(pivot.per) + len(names), most_cells)
    cells: dict[s.Cell, list[list[int]]] = {key: [[] for _ in groups] for key in keys}
    for place, group in enumerate(groups):
        for row in group:
            if labels[row] is not None:
                (rows := cells[labels[row]][place]).append(row)
                if rows[1:] and pivot.function is None:
                    raise repeated_cell(pivot, frame.rows([*pivot.per, pivot.column])[row])

    def column(value: str | None, key: s.Cell) -> Column:
        own = aggregated(frame, cells[key], s.Aggregate("", pivot.function or "first", value))
        if pivot.function in ("count", "count_distinct") and not pivot.fills_zero:
            return Column("integer", lambda: [count or None for count in own.values])
        if not pivot.fills_zero or own.type == "text":
            return own
        return Column(own.type, lambda: [cell or 0 for cell in own.values], None, own.cost)

    firsts = [group[0] for group in groups if group]
    new = (column(value, key) for value in pivot.values or [None] for key in keys)
    kept = {name: frame[name].take(firsts) for name in pivot.per}
    return Frame(kept | dict(zip(names, new, strict=True)), len(groups))


def unpivot_runs(unpivot: s.Unpivot, names: Collection[str]) -> list[tuple[str, list[str]]]:
    """Each run's label and its columns, for a table with these columns. The last may be short."""
    if absent := [name for name in unpivot.columns if name not in names]:
        raise missing(absent[0], names)
    rest = [name for name in names if name not in unpivot.columns]
    turned, width = rest if unpivot.is_rest else [*unpivot.columns], max(len(unpivot.values), 1)
    runs = [turned[start : start + width] for start in range(0, len(turned), width)]
    return list(zip(unpivot.labels or [run[0] for run in runs], runs, strict=False))


def _unpivot(unpivot: s.Unpivot, frame: Frame, most_cells: float) -> Frame:
    runs = unpivot_runs(unpivot, frame.columns)
    turned, height = {name for _, run in runs for name in run}, frame.height * len(runs)
    kept = {name: column for name, column in frame.columns.items() if name not in turned}
    check_size("unpivot", height, len(kept) + 1 + len(unpivot.values), most_cells)

    def column(place: int) -> Column:
        sources = [frame[run[place]] if place < len(run) else None for _, run in runs]
        type = common_type(each.type for each in sources if each)

        def make() -> list[s.Cell]:
            parts = (c.as_type(type).values if c else [None] * frame.height for c in sources)
            return list(chain(*zip(*parts, strict=True)))

        return Column(type, make)

    rows = [row for row in range(frame.height) for _ in runs]
    labels = Column("text", lambda: [label for label, _ in runs] * frame.height)
    new = [(name, column(place)) for place, name in enumerate(unpivot.values)]
    old = Frame(kept, frame.height).take(rows).columns.items()
    return Frame(named([*old, (unpivot.name, labels), *new]), height)


def _fold(fold: s.Fold, frame: Frame, most_cells: float) -> Frame:
    """The first row starts a record, whatever the condition says of it."""
    records: Sequence[Sequence[int]]
    if fold.per:
        records = frame.groups(fold.per)
    else:
        marks = condition(fold.condition, frame) if fold.condition else [False] * frame.height
        size = fold.count or frame.height
        starts = [row for row, mark in enumerate(marks) if mark or row % size == 0]
        records = [range(*ends) for ends in pairwise([*starts, frame.height])]
    length = fold.count or max(map(len, records), default=0)
    others = [name for name in frame.columns if name not in fold.per]
    check_size("fold", len(records), len(fold.per) + length * len(others), most_cells)
    rows = [[own[n] if n < len(own) else -1 for own in records] for n in range(max(length, 1))]
    keys = [(name, frame[name].take(rows[0])) for name in fold.per]
    new = [(f"{name}_{n + 1}", frame[name].take(rows[n])) for n in range(length) for name in others]
    return Frame(named([*keys, *new]), len(records))
