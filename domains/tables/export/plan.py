"""A pipeline with the columns that each of its steps takes and gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from synthmill.domains.tables.export.terms import (
    COUNTS,
    Measure,
    Term,
    column,
    empty_frame,
    literal,
    measure,
    text_of,
    typed,
)
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import Context, joined_names, run_step
from synthmill.domains.tables.operators.frame import TableError, as_text
from synthmill.domains.tables.operators.reshaping import pivot_names, unpivot_runs
from synthmill.domains.tables.saved import Layout, Schema, schema_of
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.errors import excerpt

# The data decides which columns these give.
FOLLOW_THE_DATA = s.Pivot, s.Fold, s.Transpose, s.Promote
# These pass on each column that they don't name, and don't look at it.
_PASS_COLUMNS = s.Filter, s.Compute, s.Window, s.Top, s.Skip, s.Sort, s.Join, s.FillDown, s.Explode


class Plan(NamedTuple):
    table: str
    schema: Schema
    stages: "list[Stage]"

    @property
    def result(self) -> Schema:
        return self.stages[-1].after if self.stages else self.schema

    def walk(self) -> Iterator["Plan"]:
        yield self
        for stage in self.stages:
            yield from stage.right.walk() if isinstance(stage.step, s.Join | s.Union) else ()


@dataclass
class Stage:
    step: s.Step
    before: Schema
    after: Schema
    keys: Sequence[s.Cell] = ()  # Of a pivot.
    right: Plan = field(default_factory=lambda: Plan("", {}, []))  # Of a join or a union.
    # The name that a join gives each column of its right side, but for keys that nothing reads.
    added: dict[str, str] = field(default_factory=dict)
    is_open: bool = False  # Whether other data may come to this step with other columns.

    @property
    def renamed(self) -> dict[str, str]:
        """The new names that a rename gives, also to columns that only other data has."""
        step = self.step
        assert isinstance(step, s.Rename)
        pairs = dict(zip(step.columns, step.labels, strict=False)) if self.is_open else {}
        return pairs | {a: b for a, b in zip(self.before, self.after, strict=True) if a != b}


def planned(pipeline: s.Pipeline, tables: Mapping[str, Schema], layouts: Sequence[Layout]) -> Plan:
    """Raises TableError if the pipeline can't run on such tables."""
    if pipeline.table not in tables:
        raise TableError(f"there is no table {excerpt(pipeline.table)}")
    plan, is_open = Plan(pipeline.table, tables[pipeline.table], []), False
    for place, step in enumerate(pipeline.steps):
        stage = staged(step, plan.result, tables, layouts[place] if layouts[place:] else None)
        stage.is_open = is_open
        is_open = isinstance(step, FOLLOW_THE_DATA) or (
            is_open and not isinstance(step, s.Select | s.Group)
        )
        plan.stages.append(stage)
        _sort_first(plan.stages)
    for place, stage in enumerate(plan.stages):
        if isinstance(stage.step, s.Join):
            for key in stage.step.right_columns:
                _leave_out(key, stage, plan.stages[place + 1 :])
    return plan


def staged(
    step: s.Step, before: Schema, tables: Mapping[str, Schema], layout: Layout | None
) -> Stage:
    stage, checked, context = Stage(step, before, {}), step, Context({}, float("inf"))
    if isinstance(step, s.Join | s.Union):
        stage.right = planned(step.right, tables, ())
        context = Context({step.right.table: empty_frame(stage.right.result)}, float("inf"))
        checked = structs.replace(step, right=s.Pipeline(step.right.table))
    stage.after = schema_of(run_step(checked, empty_frame(before), context))
    if isinstance(step, FOLLOW_THE_DATA):
        if layout is None:
            raise CannotExport(f"a {name_of(step)} in the right side of a join or a union")
        stage.after, stage.keys = dict(layout.columns), layout.keys
    match step:
        case s.Join("inner" | "left", right):
            names = joined_names(before, stage.right.result, right.table)
            stage.added = dict(zip(stage.right.result, names, strict=True))
        case s.Group(per, aggregates) if len(stage.after) != len(per) + len(aggregates):
            raise CannotExport("a group gives two columns one name")
        case s.Pivot(per) | s.Fold(per=per) if len(set(per)) != len(per):
            raise CannotExport(f"a {name_of(step)} has one key twice")
        case s.Fold(_, test) if test and typed(test, before).is_literal:
            raise CannotExport("a fold's condition is a constant")
        case s.Fold(per=per):
            others = [(name, type) for name, type in before.items() if name not in per]
            places = range(1, fold_length(step, stage) + 1)
            new = {f"{name}_{n}": type for n in places for name, type in others}
            if new.keys() & per:
                raise CannotExport("a fold gives a new column the name of a key")
            stage.after = {name: before[name] for name in per} | new
        case s.Promote() if layout and len(stage.after) not in (0, len(before)):
            raise CannotExport("the header has another number of names than there are columns")
        case s.Pivot(per):
            cells = {name: each.type for name, each in pivot_measures(step, stage).items()}
            stage.after = {name: before[name] for name in per} | cells  # type: ignore[assignment]
    return stage


def fold_length(fold: s.Fold, stage: Stage) -> int:
    """How many rows the example's longest record had."""
    others = len(stage.before) - len(fold.per)
    return fold.count or (len(stage.after) - len(fold.per)) // max(others, 1)


def name_of(step: s.Step) -> str:
    return "fill down" if isinstance(step, s.FillDown) else type(step).__name__.lower()


def _sort_first(stages: list[Stage]) -> None:
    """The best rows, sorted, are the first of the sorted rows, which every target says briefly."""
    match [stage.step for stage in stages[-2:]]:
        case [s.Top(count, order, (), False), s.Sort(same) as sort] if order == same:
            stages[-2].step, stages[-1].step = sort, s.Top(count)


def _leave_out(key: str, join: Stage, later: Sequence[Stage]) -> None:
    """Takes a key of a join's right side out of its result, if no later step reads it."""
    name = join.added.get(key)
    for place, stage in enumerate(later if name else ()):
        step = stage.step
        is_dropped = isinstance(step, s.Drop) and name in step.columns
        if name in s.names_in(step) and not is_dropped:
            return
        if is_dropped or isinstance(step, s.Select | s.Group | s.Pivot):
            del join.added[key]
            for each in [join, *later[:place]]:
                each.after = {own: type for own, type in each.after.items() if own != name}
            for each in later[: place + 1]:
                each.before = {own: type for own, type in each.before.items() if own != name}
            return
        if not isinstance(step, (*_PASS_COLUMNS, s.Drop)):
            return


def join_keys(join: s.Join, left: Schema, right: Schema) -> list[tuple[Term, Term]]:
    names = zip(join.columns, join.right_columns, strict=False)
    pairs = ((column(a, left), column(b, right)) for a, b in names)
    return [(text_of(a), text_of(b)) if "text" in (a.type, b.type) else (a, b) for a, b in pairs]


def pivot_measure(pivot: s.Pivot, value: str | None, schema: Schema) -> Measure:
    """What a pivot's cell is of its rows. A single row's value is also their maximum."""
    own = measure(s.Aggregate("", pivot.function or "max", value), schema)
    if own.function in COUNTS:
        return own._replace(hides_zero=not pivot.fills_zero)
    return own._replace(fills_zero=pivot.fills_zero and own.type != "text")


def pivot_measures(pivot: s.Pivot, stage: Stage) -> dict[str, Measure]:
    """A pivot's new columns for the keys that were seen, as aggregates of a group."""
    labels, found = column(pivot.column, stage.before), []
    if any(key is None or isinstance(key, str) != (labels.type == "text") for key in stage.keys):
        raise CannotExport("a pivot's keys are not of its column's type")
    for value in pivot.values or [None]:
        whole = pivot_measure(pivot, value, stage.before)
        for key in stage.keys:
            found.append(where(Term("==", (labels, literal(key, labels.type)), "boolean"), whole))
    return dict(zip(pivot_names(pivot, stage.keys), found, strict=True))


def where(test: Term, whole: Measure) -> Measure:
    """The measure of only the rows that pass a test."""
    value = whole.value or literal(1, "integer")
    kept = Term("if", (test, value, literal(None, value.type)), value.type)
    return whole._replace(function=whole.function if whole.value else "count", value=kept)


def is_plain_pivot(pivot: s.Pivot, stage: Stage) -> bool:
    """Whether the pivot of a library of data frames gives the same columns."""
    prefixes = [f"{value}_" for value in pivot.values] if pivot.values[1:] else [""]
    usual = [f"{prefix}{as_text(key)}" for prefix in prefixes for key in stage.keys]
    read = [*pivot.per, pivot.column, *pivot.values]
    measures = (pivot_measure(pivot, value, stage.before) for value in pivot.values)
    return (
        bool(pivot.per)
        and stage.before[pivot.column] != "number"
        and usual == pivot_names(pivot, stage.keys)
        and len(set(read)) == len(read)
        and all(each.value and each.value.function == "column" for each in measures)
        and len({stage.before[value] == "text" for value in pivot.values}) < 2
    )


class Runs(NamedTuple):
    """What an unpivot does to the columns that were seen."""

    kept: list[str]
    turned: list[str]
    name: str
    labels: list[str]
    values: dict[str, list[Term]]  # For each new column, what each run puts in it.
    # Whether it has one column of values, and names from the header, as a library's unpivot does.
    is_plain: bool


def runs_of(unpivot: s.Unpivot, stage: Stage) -> Runs:
    runs, schema = unpivot_runs(unpivot, stage.before), stage.before
    turned = [name for _, run in runs for name in run]
    if not turned:
        raise CannotExport("an unpivot has no column to turn")
    kept = [name for name in schema if name not in turned]
    name, *new = list(stage.after)[len(kept) :]

    def cell(run: list[str], place: int) -> Term:
        type = stage.after[new[place]]
        own = column(run[place], schema) if run[place:] else literal(None, type)
        return text_of(own) if type == "text" else own

    values = {own: [cell(run, place) for _, run in runs] for place, own in enumerate(new)}
    is_plain = len(new) == 1 and not unpivot.labels and len(set(turned)) == len(turned)
    is_plain &= not {name, *new} & schema.keys()
    return Runs(
        kept, [*dict.fromkeys(turned)], name, [label for label, _ in runs], values, is_plain
    )
