"""Random tables, and random pipelines that the plain evaluator accepts on them."""

from collections.abc import Iterator
from math import isclose
from random import Random

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import Context, run, run_step
from synthmill.domains.tables.operators.frame import Column, Frame, TableError
from synthmill.domains.tables.operators.functions import COMPARISONS
from synthmill.domains.tables.operators.steps import Col, Lit, op

MOST_CELLS = 10**5
CELLS = {
    "id": ("integer", [1, 2, 3, 4]),
    "qty": ("integer", [0, 1, 2, -3, 10, 25]),
    "price": ("number", [0.5, 1.25, 2.0, -3.75, 10.0]),
    "city": ("text", ["Oslo", "oslo", "Zug", "Århus", "a b"]),
    "tags": ("text", ["a, b", "c", "a,,d ", "b , c, e", "x"]),
    "code": ("text", ["1", "2", "2.5", "-4"]),
    "day": ("text", ["2024-01-31", "2023-12-01", "2024-07-04 10:30"]),
    "written": ("text", ["31/01/2024", "01/12/2023", "4/7/2024"]),
}
_REDUCTIONS = s.Reduction.__args__
_DATE_PARTS = "year", "quarter", "month", "day", "year_month", "date_of"


def random_table(random: Random) -> Frame:
    names = ["id", *random.sample(list(CELLS)[1:], random.randint(2, 4))]
    height, blank = random.choice([0, 1, 4, 6, 6, 9, 9, 12]), random.choice([0, 0.15, 0.4])
    columns = {}
    for name in names:
        type, cells = CELLS[name]
        own = [None if random.random() < blank else random.choice(cells) for _ in range(height)]
        columns[name] = Column(type, own.copy)
    return Frame(columns, height)


class _Chooser:
    def __init__(self, random: Random, frame: Frame, context: Context) -> None:
        self.random, self.frame, self.context, self.pick = random, frame, context, random.choice

    def name(self, *types: str) -> str:
        own = [name for name, each in self.frame.columns.items() if not types or each.type in types]
        return self.pick(own or list(self.frame.columns))

    def names(self, least: int = 0, most: int = 2) -> tuple[str, ...]:
        count = min(self.random.randint(least, most), len(self.frame.columns))
        return tuple(self.random.sample(list(self.frame.columns), count))

    def label(self) -> str:
        return self.pick(["x", "y", "total", "a b", "id", "qty", "order"])

    def flag(self) -> bool:
        return self.random.random() < 0.5

    def order(self, least: int = 0) -> tuple[s.Key, ...]:
        return tuple(s.Key(name, self.flag()) for name in self.names(least))

    def cell(self, name: str) -> s.Lit:
        return Lit(self.pick([*self.frame[name].values] or [None]))

    def number(self, depth: int) -> s.Expr:
        if depth <= 0:
            own = Col(self.name("integer", "number"))
            return self.pick([own, own, own, Lit(self.pick([2, -1, 0, 0.5]))])
        a, b = self.number(depth - 1), self.number(depth - 2)
        return self.pick(
            [
                *(op(name, a, b) for name in ("+", "-", "*", "/", "coalesce")),
                op(self.pick(["sum_of", "mean_of", "min_of", "max_of"]), a, b),
                op("round", a, Lit(self.pick([0, 1, -1]))),
                op("if", self.test(depth - 1), a, self.pick([b, Lit(None)])),
                op("number", Col("code")),
                op("days_between", Col("day"), Lit("2024-03-01")),
            ]
        )

    def text(self) -> s.Expr:
        own = Col(self.name())
        return self.pick(
            [
                op("part", own, Lit(self.pick([",", "-"])), Lit(self.pick([1, 2, -1, 3]))),
                op("lower", op("trim", own)),
                op("replace", own, Lit(self.pick(["a", "x", "."])), Lit(self.pick(["", "$1"]))),
                op("unite", Lit("-"), own, self.pick([Col(self.name()), Lit("z")])),
                op("coalesce", own, self.pick([Col(self.name()), Lit("none")])),
                op("lookup", own, Lit("1"), Lit("one"), Lit("Oslo"), Lit("NO")),
                op("if", self.test(0), Lit("yes"), self.pick([own, Lit("no")])),
                op(self.pick(_DATE_PARTS), Col("day")),
                op("date", Col("written"), Lit("%d/%m/%Y")),
                self.pick([own, Lit("same"), Lit(7)]),
            ]
        )

    def test(self, depth: int) -> s.Expr:
        if depth > 0 and self.flag():
            a, b = self.test(depth - 1), self.test(depth - 1)
            return self.pick([op("and", a, b), op("or", a, b), op("not", a)])
        name, compare = self.name(), self.pick(list(COMPARISONS))
        return self.pick(
            [
                op(compare, Col(name), self.cell(name)),
                op(compare, Col(name), Col(self.name(self.frame[name].type))),
                op(compare, self.number(depth), self.number(0)),
                op("in", Col(name), self.cell(name), self.cell(name)),
                op(self.pick(["is_null", "not_null", "is_number"]), Col(name)),
                op(self.pick(["contains", "starts_with"]), Col(name), Lit(self.pick("a1."))),
            ]
        )

    def aggregate(self, name: str) -> s.Aggregate:
        function = self.pick(_REDUCTIONS)
        column = None if function == "count" and self.flag() else self.name()
        by = self.name() if function in ("min", "max") and self.flag() else None
        return s.Aggregate(name, function, column, by, ", " * (function == "join"))

    def right(self) -> tuple[s.Pipeline, "_Chooser"]:
        table = self.pick(list(self.context.tables))
        kinds = s.Filter, s.Group, s.Select, s.Distinct, s.Top, s.Compute, s.Join
        own = random_pipeline(self.random, self.context, table, self.pick([0, 0, 1]), kinds)
        return own, _Chooser(self.random, run(own, self.context), self.context)

    def join(self) -> s.Join:
        (right, other), names = self.right(), self.pick([self.names(1), self.names()])
        keys = tuple(name if name in other.frame.columns else other.name() for name in names)
        return s.Join(self.pick(["inner", "left", "semi", "anti"]), right, names, keys)

    def union(self) -> s.Union:
        (right, other), width = self.right(), len(self.frame.columns)
        names = tuple(other.name() for _ in range(width))
        labels = tuple(self.random.sample(list(self.frame.columns), width))
        select = s.Select(names, self.pick([names, labels]))
        return s.Union(s.Pipeline(right.table, (*right.steps, select)))

    def pivot(self) -> s.Pivot:
        column, *others = self.names(1, 4)
        cut, function = self.pick([1, 1, 1, 2, 0]), self.pick([None, "sum", *_REDUCTIONS])
        values = tuple(others[:cut])
        own = function if values else "count"
        return s.Pivot(tuple(others[cut:]), column, values, own, self.flag(), self.flag())

    def unpivot(self) -> s.Unpivot:
        values = self.pick([("value",), ("value",), ("value",), ("x", "y")])
        labels = self.pick([(), (), (), ("first", "second")])
        return s.Unpivot(self.names(1, 3), self.pick(["name", "id"]), values, self.flag(), labels)

    def step(self, kind: type) -> s.Step:
        names, count = self.names(1, 3), self.pick([1, 1, 2, 3])
        labels = tuple(self.pick([name, self.label()]) for name in names)
        function = self.pick([*_REDUCTIONS, *s.Ranking.__args__ * 2])
        return {
            s.Select: lambda: s.Select(names, labels),
            s.Drop: lambda: s.Drop(self.names(1)),
            s.Rename: lambda: s.Rename(names, labels),
            s.Filter: lambda: s.Filter(self.test(2)),
            s.Compute: lambda: s.Compute(self.label(), self.pick([self.number(2), self.text()])),
            s.Window: lambda: s.Window(
                self.label(), function, self.name(), self.names(), self.order()
            ),
            s.Top: lambda: s.Top(count, self.order(), self.names(0, 1), self.flag()),
            s.Skip: lambda: s.Skip(count),
            s.Sort: lambda: s.Sort(self.order(1)),
            s.Group: lambda: s.Group(
                self.names(),
                tuple(map(self.aggregate, ["total", "qty", "n"][: count - self.flag()])),
            ),
            s.Join: self.join,
            s.Union: self.union,
            s.Pivot: self.pivot,
            s.Unpivot: self.unpivot,
            s.Explode: lambda: s.Explode(self.name(), self.pick([",", ", ", "."])),
            s.FillDown: lambda: s.FillDown(names),
            s.Fold: lambda: self.pick(
                [s.Fold(count + 1), s.Fold(None, self.test(0)), s.Fold(per=self.names(1))]
                + [s.Fold(2, self.test(0))] * self.flag()
            ),
            s.Demote: lambda: s.Demote(self.names(0, 1)),
        }.get(kind, kind)()


_KINDS = (*s.Step.__args__, *(s.Compute, s.Filter, s.Group, s.Window, s.Join) * 2, s.Select)


def random_step(random: Random, frame: Frame, context: Context, kinds=_KINDS) -> s.Step:
    """It may well be one that the plain evaluator refuses."""
    return _Chooser(random, frame, context).step(random.choice(kinds))


def random_pipeline(
    random: Random, context: Context, table: str, length: int, kinds=_KINDS
) -> s.Pipeline:
    steps, frame = [], context.tables[table]
    while len(steps) < length:
        step = random_step(random, frame, context, kinds)
        try:
            (result := run_step(step, frame, context)).rows()
        except TableError:
            continue
        if result.columns:
            steps, frame = [*steps, step], result
    return s.Pipeline(table, tuple(steps))


def random_context(random: Random) -> Context:
    return Context({name: random_table(random) for name in ("sales", "shops")}, MOST_CELLS)


def random_cases(seeds: range) -> Iterator[tuple[s.Pipeline, Context]]:
    for seed in seeds:
        context = random_context(random := Random(seed))
        yield random_pipeline(random, context, "sales", random.randint(1, 4)), context


def are_equal(found: Frame, expected: Frame, is_ordered: bool = True) -> bool:
    """Whether they have the same names and cells, with floats to nine digits."""

    def rows(frame: Frame) -> list[tuple]:
        def key(row: tuple) -> list[str]:
            return [f"{c + 0.0:.6f}" if isinstance(c, int | float) else repr(c) for c in row]

        return frame.rows() if is_ordered else sorted(frame.rows(), key=key)

    def is_same(a: s.Cell, b: s.Cell) -> bool:
        are_numbers = isinstance(a, int | float) and isinstance(b, int | float)
        return isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) if are_numbers else a == b

    if (list(found.columns), found.height) != (list(expected.columns), expected.height):
        return False
    pairs = zip(rows(found), rows(expected), strict=True)
    return all(all(map(is_same, a, b)) for a, b in pairs)
