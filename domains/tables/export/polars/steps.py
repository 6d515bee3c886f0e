"""A pipeline's steps as calls on a Polars frame."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from synthmill.domains.tables.export.code import Code
from synthmill.domains.tables.export.plan import (
    Stage,
    is_plain_pivot,
    join_keys,
    pivot_measure,
    pivot_measures,
    runs_of,
)
from synthmill.domains.tables.export.polars.terms import (
    PolarsTerms,
    col,
    is_selector,
    sorting,
)
from synthmill.domains.tables.export.scripts import (
    is_keyword_argument,
    listed,
    one_or_list,
    texts,
)
from synthmill.domains.tables.export.terms import Measure, Term, column, measure, text_of, typed
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import paired
from synthmill.domains.tables.operators.frame import common_type, unused
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import string

_WITH_HEADER = '''
def with_header(table: pl.DataFrame) -> pl.DataFrame:
    """Makes the first row the header, and reads each column of numerals as numbers."""
    columns: dict[str, pl.Series] = {}
    for place, cells in enumerate(table, 1):
        first = cells.cast(pl.String).first() or f"column_{place}"
        name = first = first.removesuffix(".0") if cells.dtype.is_float() else first
        count, cells = 1, cells[1:]
        while name in columns:
            count += 1
            name = f"{first}_{count}"
        if cells.dtype == pl.String and cells.count() and cells.str.contains(NUMERAL).all():
            numbers = cells.cast(pl.Float64)
            is_whole = ((numbers % 1 == 0) & (numbers.abs() < 1e15)).all()
            if not cells.str.contains(".", literal=True).any():
                cells = cells.cast(pl.Int64)
            else:
                cells = numbers.cast(pl.Int64) if is_whole else numbers
        columns[name] = cells
    return pl.DataFrame(columns)
'''


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(string, names))


def _labelled(codes: Mapping[str, str]) -> str:
    """Arguments that give each of these expressions its name. One may be a column's bare name."""
    names = list(codes)
    changed = [name for name in names if codes[name] != string(name)]
    if changed == names[len(names) - len(changed) :] and all(map(is_keyword_argument, changed)):
        return ", ".join(f"{n}={codes[n]}" if n in changed else codes[n] for n in names)

    def aliased(name: str, code: str) -> str:
        own = f"pl.col({code})" if code.startswith('"') else code
        return f"{own if isinstance(own, Code) else Code(own):atom}.alias({string(name)})"

    return ", ".join(aliased(n, codes[n]) if n in changed else codes[n] for n in names)


class PolarsSteps(PolarsTerms):
    helpers: ClassVar = PolarsTerms.helpers | {"with_header": _WITH_HEADER}

    def step(self, stage: Stage) -> None:
        step, schema = stage.step, stage.before
        if odd := [*filter(is_selector, [*schema, *stage.after, *stage.right.result])]:
            raise CannotExport(f"it can't have a column called {odd[0]!r:.80}")
        lenient = "strict=False" * stage.is_open
        match step:
            case s.Select(names):
                self.call(
                    "select", _labelled(dict(zip(stage.after, map(string, names), strict=False)))
                )
            case s.Drop(names):
                if own := [name for name in names if name in schema or stage.is_open]:
                    self.call("drop", _names(own), lenient)
            case s.Rename():
                self.call("rename", texts(stage.renamed), lenient)
            case s.Filter(test):
                self.call("filter", f"{self.code(typed(test, schema)):column}")
            case s.Compute(name, value):
                self.compute({name: typed(value, schema)})
            case s.Window(name):
                self.call("with_columns", _labelled({name: self.window(step)}))
            case s.Top(count, (), (), False):
                self.call("head", str(count))
            case s.Top():
                self.call("filter", self.is_among_best(step))
            case s.Skip(count):
                self.call("slice", str(count))
            case s.Distinct():
                self.call("unique", "maintain_order=True")
            case s.Sort(order) if order:
                self.call("sort", sorting(order))
            case s.Group(per, aggregates):
                self._group(per, {each.name: measure(each, schema) for each in aggregates})
            case s.Join():
                self._join(step, stage)
            case s.Union():
                self._union(stage)
            case s.Pivot():
                self._pivot(step, stage)
            case s.Unpivot():
                self.unpivot(step, stage)
            case s.Explode(name, separator):
                parts = f"{self.code(text_of(column(name, schema)))}.str.split({string(separator)})"
                self.call("with_columns", _labelled({name: parts}))
                self.call("explode", string(name), "empty_as_null=True")
                self.call("with_columns", f'{col(name)}.str.strip_chars(" ").replace("", None)')
            case s.FillDown(names) if names:
                self.call("with_columns", f"pl.col({_names(dict.fromkeys(names))}).forward_fill()")
            case s.Fold():
                self._fold(step)
            case s.Transpose():
                self.as_texts(schema if common_type(schema.values()) == "text" else ())
                new = f'[f"column_{{n + 1}}" for n in range({self.variable}.height)]'
                self.call("transpose", f"column_names={new}")
            case s.Promote():
                self.helper("NUMERAL")
                self.restart(f"{self.helper('with_header')}({self.value})")
            case s.Demote(blank):
                self.as_texts(schema)
                name = f"None if name in {listed(blank)} else name" if blank else "name"
                cells = f"pl.lit({name}, pl.String).append(pl.nth(n).cast(pl.String))"
                each = f"for n, name in enumerate({self.variable}.columns)"
                self.call("select", f'{cells}.alias(f"column_{{n + 1}}") {each}')

    def compute(self, terms: Mapping[str, Term]) -> None:
        codes = {name: self.code(term) for name, term in terms.items()}
        own = {n: f"{code:column}" if terms[n].is_literal else code for n, code in codes.items()}
        if own:
            self.call("with_columns", _labelled(own))

    def _group(self, per: Sequence[str], measures: Mapping[str, Measure]) -> None:
        values = _labelled({name: self.reduced(each) for name, each in measures.items()})
        if not per and not measures:
            raise CannotExport("it has no table without columns")
        if per and measures:
            self.call("group_by", _names(per), "maintain_order=True")
            self.call("agg", values)
        elif per:
            self.call("select", _names(per))
            self.call("unique", "maintain_order=True")
        else:
            self.call("select", values)

    def keys(self, join: s.Join, stage: Stage, right: PolarsTerms) -> tuple[list[str], list[str]]:
        """Each side's keys, as names or expressions."""
        sides: tuple[list[str], list[str]] = [], []
        for pair in join_keys(join, stage.before, stage.right.result):
            type = common_type(term.type for term in pair)
            for side, term, chain in zip(sides, pair, (self, right), strict=True):
                is_plain = term.function == "column" and term.type == type
                side.append(string(term.value) if is_plain else chain.cast(term, type))
        return sides

    def _join(self, join: s.Join, stage: Stage) -> None:
        own, other = self.keys(join, stage, right := self.other(stage.right))
        suffix, unread = f"_{join.right.table}", stage.right.result.keys() - stage.added.keys()
        usual = {name: name + suffix * (name in stage.before) for name in stage.added}
        if usual != stage.added or not all(key.startswith('"') for key in own + other):
            return self._join_by_expressions(join, stage, right)
        keys = f"left_on={_one_or_all(own)}, right_on={_one_or_all(other)}"
        args = [f"on={_one_or_all(own)}" if own == other else keys] * bool(own)
        if join.how in ("semi", "anti") and own:
            args += [f'how="{join.how}"', 'maintain_order="left"']
        elif (own or join.how == "inner") and unread in (set(), set(join.right_columns)):
            args += [f'how="{join.how if own else "cross"}"' * (join.how != "inner" or not own)]
            args += [f"suffix={string(suffix)}" * any(a != b for a, b in usual.items())]
            args += ["coalesce=False" * bool(own and not unread), 'maintain_order="left_right"']
        else:
            return self._join_by_expressions(join, stage, right)
        return self.call("join", right.variable, *args)

    def _join_by_expressions(self, join: s.Join, stage: Stage, right: "PolarsSteps") -> None:
        own, other = (side or ["pl.repeat(0, pl.len())"] for side in self.keys(join, stage, right))
        names = [unused(f"key_{n + 1}", stage.after) for n in range(len(own))]
        added = {new: string(old) for old, new in stage.added.items()}
        right.call("select", _labelled(dict(zip(names, other, strict=True)) | added))
        self.call("with_columns", _labelled(dict(zip(names, own, strict=True))))
        order = f'maintain_order="{"left_right" if stage.added else "left"}"'
        self.call("join", right.variable, f"on={one_or_list(names)}", f'how="{join.how}"', order)
        self.call("drop", _names(names))

    def _union(self, stage: Stage) -> None:
        right, pairs = self.other(stage.right), paired(stage.before, stage.right.result)
        wanted = [name for name, type in stage.after.items() if type == "text"]
        self.as_texts(wanted)
        right.as_texts(pairs[name] for name in wanted)
        if list(pairs) != list(right.schema):
            right.call("select", _labelled({name: string(own) for name, own in pairs.items()}))
        self.restart(f'pl.concat([{self.value}, {right.value}], how="vertical_relaxed")')

    def _pivot(self, pivot: s.Pivot, stage: Stage) -> None:
        labels = f"{self.variable}[{string(pivot.column)}].drop_nulls()"
        if not is_plain_pivot(pivot, stage):
            known = f"{self.variable}.drop_nulls({string(pivot.column)})"
            cells = f"{known}.select({_names(dict.fromkeys([*pivot.per, pivot.column]))})"
            self.check_seen_keys(pivot, stage, labels, f"{cells}.is_duplicated().any()")
            return self._group(pivot.per, pivot_measures(pivot, stage))
        order = "unique().sort()" if pivot.is_sorted else "unique(maintain_order=True)"
        args = [string(pivot.column), self.script.let("keys", f"{labels}.{order}")]
        args += [
            f"index={one_or_list(pivot.per)}",
            f"values={one_or_list(pivot.values or [pivot.column])}",
        ]
        cell = pivot_measure(pivot, next(iter(pivot.values), None), stage.before)
        if pivot.function or not pivot.values:
            cell = cell if cell.value else cell._replace(function="count")
            code = self.reduced(cell, Code("pl.element()"))
            plain = [
                n for n in ("sum", "mean", "median", "min", "max") if code == f"pl.element().{n}()"
            ]
            args.append(f"aggregate_function={string(plain[0]) if plain else code}")
        self.call("pivot", *args, "maintain_order=True")
        if cell.fills_zero and not pivot.function:
            self.call("with_columns", f"pl.exclude({_names(pivot.per)}).fill_null(0)")
        return None

    def unpivot(self, unpivot: s.Unpivot, stage: Stage) -> None:
        runs = runs_of(unpivot, stage)
        if not runs.is_plain:
            self.check_seen_columns(unpivot, f"{self.variable}.width")
            return self.interleave(unpivot, stage)
        (value,), row = runs.values, unused("row", {*stage.before, *stage.after})
        self.as_texts(runs.turned if stage.after[value] == "text" else ())
        self.call("with_row_index", string(row))
        args = [listed(runs.turned) * (not unpivot.is_rest), f"index={listed([row, *runs.kept])}"]
        args += [f"variable_name={string(runs.name)}" * (runs.name != "variable")]
        self.call("unpivot", *args, f"value_name={string(value)}" * (value != "value"))
        self.call("sort", string(row), "maintain_order=True")
        return self.call("drop", string(row))

    def interleave(self, unpivot: s.Unpivot, stage: Stage) -> None:
        """Unpivots the columns that were seen, through an array of each row's cells."""
        runs = runs_of(unpivot, stage)
        arrays = {
            runs.name: f"pl.lit({listed(runs.labels)}, pl.Array(pl.String, {len(runs.labels)}))"
        }
        for name, terms in runs.values.items():
            cells = (self.cast(term, stage.after[name]) for term in terms)
            arrays[name] = f"pl.concat_arr({', '.join(cells)})"
        self.call("select", _labelled({name: string(name) for name in runs.kept} | arrays))
        self.call("explode", _names(arrays), "empty_as_null=False")

    def records(self, fold: s.Fold) -> str:
        """The keys of a fold's records."""
        if fold.per:
            return _names(fold.per)
        if not fold.condition:
            own = f"pl.int_range(pl.len()) // {fold.count or 'pl.len()'}"
        else:
            own = f"{self.code(typed(fold.condition, self.schema)):atom}.fill_null(False)"
            own = f"({own} | (pl.int_range(pl.len()) % {fold.count} == 0))" if fold.count else own
            own += ".cum_sum()"
        return f"{unused('record', self.schema)}={own}"

    def _fold(self, fold: s.Fold) -> None:
        keys, length = self.records(fold), str(fold.count)
        if fold.count:
            self.call("group_by", keys, "maintain_order=True")
        else:
            records = f"{self.variable}.group_by({keys}, maintain_order=True)"
            self.restart(self.script.let("records", records))
            size = string(unused("len", fold.per))
            length = self.script.let("length", f"{self.value}.len({size})[{size}].max() or 0")
        cells = 'pl.all().get(n, null_on_oob=True).name.suffix(f"_{n + 1}")'
        self.call("agg", f"{cells} for n in range({length})")
        if not fold.per:
            self.call("drop", string(unused("record", self.schema)))


def _one_or_all(codes: Sequence[str]) -> str:
    return codes[0] if len(codes) == 1 else f"[{', '.join(codes)}]"
