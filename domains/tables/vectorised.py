"""Runs a pipeline on Polars frames, with exactly the results and the errors of the plain evaluator.

A step is printed as it is for an export, for the frame at hand, and that code is run. The plain
evaluator gets the rare steps that this doesn't cover, and words the errors.
"""

import operator
from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any, Self

import polars as pl
from msgspec import structs

from synthmill.domains.tables.export.code import Code
from synthmill.domains.tables.export.plan import Plan, Stage, runs_of, staged
from synthmill.domains.tables.export.polars.exact import (
    CHECKED,
    TOO_LARGE,
    as_texts,
    exactly,
    formula_outputs,
    magnitude,
)
from synthmill.domains.tables.export.polars.steps import PolarsSteps
from synthmill.domains.tables.export.polars.terms import is_selector
from synthmill.domains.tables.export.scripts import Script
from synthmill.domains.tables.export.terms import Term
from synthmill.domains.tables.operators import evaluate
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import NUMERAL, Column, Frame, TableError
from synthmill.domains.tables.operators.limits import check_size
from synthmill.domains.tables.operators.reductions import numbers
from synthmill.domains.tables.operators.reshaping import repeated_cell
from synthmill.domains.tables.saved import Layout, Schema
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.errors import excerpt

Tables = Mapping[str, pl.DataFrame]
_DTYPES = {"integer": pl.Int64(), "number": pl.Float64(), "text": pl.String()}
_TYPES: dict[type, Any] = {type(dtype): name for name, dtype in _DTYPES.items()}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def to_polars(frame: Frame) -> pl.DataFrame:
    columns = {name: _series(each.values, each.type) for name, each in frame.columns.items()}
    return pl.DataFrame(columns or None, height=frame.height)


def from_polars(frame: pl.DataFrame) -> Frame:
    columns = {each.name: Column(_TYPES[type(each.dtype)], each.to_list) for each in frame}
    return Frame(columns, frame.height)


def schema_of(frame: pl.DataFrame) -> Schema:
    return {n: _TYPES[type(dtype)] for n, dtype in zip(frame.columns, frame.dtypes, strict=True)}


def pivot_keys(pivot: s.Pivot, frame: pl.DataFrame) -> list[s.Cell]:
    from_polars(frame)[pivot.column]  # This words the error if there is no such column.
    keys = frame.get_column(pivot.column).drop_nulls().unique(maintain_order=True)
    return (keys.sort() if pivot.is_sorted else keys).to_list()


def run(pipeline: s.Pipeline, tables: Tables, most_cells: float) -> pl.DataFrame:
    if pipeline.table not in tables:
        raise TableError(f"there is no table {excerpt(pipeline.table)}")
    frame = tables[pipeline.table]
    for step in pipeline.steps:
        frame = run_step(step, frame, tables, most_cells)
    return frame


def run_step(step: s.Step, frame: pl.DataFrame, tables: Tables, most_cells: float) -> pl.DataFrame:
    """Raises TableError. Unlike the plain evaluator, it computes every column at once."""
    others = {}
    if isinstance(step, s.Join | s.Union):
        others[step.right.table] = run(step.right, tables, most_cells)
        step = structs.replace(step, right=s.Pipeline(step.right.table))
    try:
        return _on_polars(step, frame, others, most_cells)
    except CannotExport:
        context = evaluate.Context({n: from_polars(t) for n, t in others.items()}, most_cells)
        return to_polars(evaluate.run_step(step, from_polars(frame), context))


def _on_polars(step: s.Step, frame: pl.DataFrame, others: Tables, most: float) -> pl.DataFrame:
    is_odd = not all(frame.shape) or any(map(is_selector, frame.columns))
    if is_odd or isinstance(step, s.Transpose) or not all(t.width for t in others.values()):
        raise CannotExport
    layout, schemas = Layout({}), {name: schema_of(table) for name, table in others.items()}
    if isinstance(step, s.Pivot):
        layout.keys = tuple(pivot_keys(step, frame))
        _check_pivot(step, frame, len(layout.keys), most)
    stage = staged(step, schema_of(frame), schemas, layout)
    names = {"pl": pl, "table": frame, "right": next(iter(others.values()), None)}
    printer = _Printer(Script({"table": "table", "right": "right"}), "table", names)
    printer.schema = stage.before
    printer.step(stage)
    printer.check_size(stage, most)
    result = printer.evaluated(printer.value, [*printer.script.lines])
    if isinstance(step, s.Fold | s.Promote):
        return result  # type: ignore[no-any-return]
    wanted = (_DTYPES[type] for type in stage.after.values())
    odd = {n: b for n, a, b in zip(stage.after, result.dtypes, wanted, strict=True) if a != b}
    try:
        return result.cast(odd) if odd else result  # type: ignore[no-any-return]
    except pl.exceptions.InvalidOperationError:
        raise TableError(TOO_LARGE) from None


def _check_pivot(pivot: s.Pivot, frame: pl.DataFrame, keys: int, most_cells: float) -> None:
    for name in pivot.per:
        from_polars(frame)[name]
    per, width = [*dict.fromkeys(pivot.per)], len(pivot.per) + keys * max(len(pivot.values), 1)
    check_size("pivot", frame.select(per).n_unique() if per else 1, width, most_cells)
    if not keys:
        raise CannotExport
    cells = frame.select(*dict.fromkeys([*per, pivot.column]))
    if not pivot.function and (known := cells.drop_nulls(pivot.column)).n_unique() < known.height:
        is_again = ~pl.struct(pl.all()).is_first_distinct() & pl.col(pivot.column).is_not_null()
        if per:  # Each group is looked through before the next.
            firsts = cells.with_row_index(name := "_" + "".join(cells.columns))
            cells = firsts.sort(pl.col(name).min().over(per), name).drop(name)
        first = cells.filter(is_again).row(0, named=True)
        raise repeated_cell(pivot, [first[name] for name in (*pivot.per, pivot.column)])


class _Printer(PolarsSteps):
    """Where Polars could differ from the plain evaluator, it computes the column at once."""

    def __init__(self, script: Script, table: str, names: dict[str, Any]) -> None:
        """`names` are the code's variables. The frames are `table`, and `right` if there is one."""
        super().__init__(script, table)
        self._names, self._frame = names, names[table]

    def other(self, plan: Plan) -> Self:
        return type(self)(self.script, "right", self._names).run(plan._replace(stages=[]))

    def evaluated(self, code: str, lines: Sequence[str] = ()) -> Any:
        exec(_compiled("\n".join([*self.script.definitions, *lines, f"_ = {code}"])), self._names)
        return self._names["_"]

    def _cells(self, code: str) -> pl.Series:
        own = f"{code:column}" if isinstance(code, Code) else code
        frame: pl.DataFrame = self._frame.with_columns(_=self.evaluated(own))
        return frame.get_column("_")

    def _given(self, cells: pl.Series) -> Code:
        self._names[name := self.script.new_name("cells")] = cells
        return Code(f"pl.lit({name})")

    def code(self, term: Term) -> Code:
        if term.function != "formula":
            return super().code(term)
        texts = [self._cells(self.code(arg)) for arg in term.args]
        return self._given(formula_outputs(term.value, texts))

    def function(self, term: Term, args: Sequence[Code]) -> Code:
        name = term.function
        if name == "as_integer":
            cells = self._cells(args[0]).drop_nulls()
            odd = cells.filter(~cells.str.contains(f"^(?:{NUMERAL})$")).head(1).append(cells[:1])
            own = term.args[0].value
            numbers(Frame({own: Column("text", odd.to_list)}, len(odd)), own, term.value)
        elif name in _ARITHMETIC and term.type == "integer":
            return self._given(exactly(_ARITHMETIC[name], *map(self._cells, args)))
        elif name == "sum_of":
            args = [*map(self.summand, term.args, args)]
        elif name == "/" and term.args[1].is_literal:
            # Polars would multiply by the reciprocal, and 3 / 10 would be 0.30000000000000004.
            quotients = self._cells(args[0]).to_numpy() / term.args[1].value
            return self._given(pl.Series(quotients, nan_to_null=True))
        elif name == "number_text":  # It may be taken of each group.
            self._names["as_texts"] = as_texts
            return Code(f"{args[0]:atom}.map_batches(as_texts, pl.String, is_elementwise=True)")
        elif name in CHECKED:
            settings = [arg.value for arg in term.args[1:]]
            return self._given(CHECKED[name](self._cells(args[0]), *settings))
        return super().function(term, args)

    def summand(self, term: Term, code: Code) -> Code:
        if term.type != "integer":
            return code
        cells = self._frame[term.value] if term.function == "column" else self._cells(code)
        is_safe = magnitude(cells) * max(len(cells), self._frame.width, 1000) < 2**63
        return code if is_safe else Code(f"{code:atom}.cast(pl.Int128)")

    def unpivot(self, unpivot: s.Unpivot, stage: Stage) -> None:
        self.interleave(unpivot, stage)

    def check_size(self, stage: Stage, most_cells: float) -> None:
        frame, width = self._frame, len(stage.after)
        match step := stage.step:
            case s.Join("inner" | "left"):
                check_size(step, self._join_height(step, stage), width, most_cells)
            case s.Union():
                check_size("union", frame.height + self._names["right"].height, width, most_cells)
            case s.Unpivot():
                height = frame.height * len(runs_of(step, stage).labels)
                check_size("unpivot", height, width, most_cells)
            case s.Explode(name, separator):
                cells = frame[name]
                texts = as_texts(cells) if cells.dtype.is_float() else cells.cast(pl.String)
                cuts = texts.str.count_matches(separator, literal=True).cast(pl.Int64).sum()
                check_size("split", frame.height + int(cuts), width, most_cells)
            case s.Fold(count, _, per):
                sizes = self.evaluated(f"table.group_by({self.records(step)}).len('')")[""]
                others, length = frame.width - len(per), count or int(sizes.max())
                check_size("fold", len(sizes), len(per) + length * others, most_cells)
                if not others or any(name.rpartition("_")[0] in stage.before for name in per):
                    raise CannotExport  # A new column could get the name of a key.

    def _join_height(self, join: s.Join, stage: Stage) -> int:
        if not (join.columns and join.right_columns):
            return len(self._frame) * max(len(self._names["right"]), join.how == "left")
        counts, sides = [], self.keys(join, stage, self.other(stage.right))
        for table, keys in zip(("table", "right"), sides, strict=True):
            named = ", ".join(f"k{n}={key}" for n, key in enumerate(keys))
            counts.append(
                self.evaluated(f"{table}.lazy().select({named}).group_by(pl.all()).len()")
            )
        both = counts[0].join(counts[1], [f"k{n}" for n in range(len(keys))], join.how)
        pairs = pl.col("len").cast(pl.Int64) * pl.col("len_right").fill_null(1)
        return int(both.select(pairs.sum()).collect().item())


@lru_cache(256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<step>", "exec")


def _series(values: Sequence[Any], type: str) -> pl.Series:
    if type == "number":
        values = [None if value is None else float(value) for value in values]
    try:
        return pl.Series(values=values, dtype=_DTYPES[type])
    except (OverflowError, TypeError):
        raise TableError(TOO_LARGE) from None
