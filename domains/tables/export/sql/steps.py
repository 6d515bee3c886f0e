"""Writes a pipeline's steps into a SELECT, and carries the rows' order as far as it is needed."""

from collections.abc import Iterable

from synthmill.domains.tables.export.plan import Plan, Stage
from synthmill.domains.tables.export.sql.dialects import DIALECTS
from synthmill.domains.tables.export.sql.query import Statement
from synthmill.domains.tables.export.sql.reshaping import SqlReshaping
from synthmill.domains.tables.export.terms import column, measure
from synthmill.domains.tables.operators import steps as s
from synthmill.search.core.domain import CannotExport

# A table that needs these is laid out by position, so its result should keep its order too.
_LAYOUT_STEPS = s.Skip, s.FillDown, s.Fold, s.Transpose, s.Promote, s.Demote
_NEED_ORDER = "first", "last", "join", "row_number", "running_sum", "lag", "lead"


def select(plan: Plan, to: str) -> str:
    dialect, plans = DIALECTS[to], list(plan.walk())
    schemas = [own.schema for own in plans] + [st.after for own in plans for st in own.stages]
    for names in [{own.table for own in plans}, *schemas] if to != "postgres" else ():
        _check_cases(names)
    statement = Statement(dialect, (own.table for own in plans))
    is_laid_out = any(isinstance(stage.step, _LAYOUT_STEPS) for stage in plan.stages)
    steps = _Steps(statement, plan).run(plan, is_laid_out)
    if not is_laid_out and not steps.query.limit and all(k.is_position for k in steps.query.order):
        steps.query.order = []
    if not steps.query.limit and not steps.query.can_be_ordered:
        steps.wrap()
    return statement.text(steps.query)


def _check_cases(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name.lower(), name)) != name:
            raise CannotExport(f"it can't tell the names {other!r:.80} and {name!r:.80} apart")


def _needs_order(step: s.Step) -> bool:
    match step:
        case s.Window(function=function) | s.Pivot(function=function):
            return function in _NEED_ORDER
        case s.Group(_, aggregates):
            return any(each.function in _NEED_ORDER or each.by for each in aggregates)
        case s.Top(ties=ties):
            return not ties
    return isinstance(step, _LAYOUT_STEPS)


class _Steps(SqlReshaping):
    def run(self, plan: Plan, keeps_order: bool) -> "_Steps":
        needs = [*(_needs_order(stage.step) for stage in plan.stages), keeps_order]
        if any(needs) and self.dialect.name == "duckdb":
            self.number_by([])  # DuckDB promises that this follows the table's own order.
        for place, stage in enumerate(plan.stages, 1):
            self.schema, self.keeps_order = stage.before, any(needs[place:])
            self._step(stage)
            self.keep(list(stage.after))
            if not self.keeps_order and not self.query.limit:
                self.query.order = [key for key in self.query.order if not key.is_position]
        self.schema = plan.result
        return self

    def _other(self, stage: Stage) -> "_Steps":
        is_looked_up = isinstance(stage.step, s.Join) and stage.step.how in ("semi", "anti")
        is_ordered = self.keeps_order and not is_looked_up
        return _Steps(self.statement, stage.right).run(stage.right, is_ordered)

    def _step(self, stage: Stage) -> None:
        step, schema = stage.step, stage.before
        same = {name: column(name, schema) for name in schema}
        match step:
            case s.Select(names):
                self.project(dict(zip(stage.after, map(same.__getitem__, names), strict=False)))
            case s.Drop():
                self.project({name: same[name] for name in stage.after})
            case s.Rename():
                self.project(dict(zip(stage.after, same.values(), strict=True)))
            case s.Compute(name, value):
                self.project(same | {name: self.term(value)})
                self.query.name = "computed" if self.query.name == "selected" else self.query.name
            case s.Filter(test):
                self.filter(self.term(test))
            case s.Window(name):
                self.open_window(step)
                self.query.columns[name] = self.window(step)
            case s.Top():
                self.top(step)
            case s.Skip(count):
                self.need_order("skip")
                self.limit(f"OFFSET {count}")
            case s.Distinct():
                self.group(list(schema), {})
            case s.Sort(order):
                self.sort(order)
            case s.Group(per, aggregates):
                self.group(per, {each.name: measure(each, schema) for each in aggregates})
            case s.Join():
                self.join(step, stage, self._other(stage))
            case s.Union():
                self.union(stage, self._other(stage))
            case s.Pivot():
                self.pivot(step, stage)
            case s.Unpivot():
                self.unpivot(step, stage)
            case s.Explode():
                self.explode(step)
            case s.FillDown(names):
                self.need_order("fill down")
                self.open_window(step)
                self.query.columns |= {name: self.filled_down(name) for name in names}
                self.query.name = "filled"
            case s.Fold():
                self.fold(step, stage)
            case s.Transpose():
                self.transpose(stage)
            case s.Promote():
                self.promote(stage)
            case s.Demote():
                self.demote(step, stage)
