"""A pipeline's steps as calls on a pandas frame."""

from typing import ClassVar

from synthmill.domains.tables.export.pandas.rows import PandasRows, filling
from synthmill.domains.tables.export.pandas.terms import TYPES, groupby, sorting
from synthmill.domains.tables.export.plan import (
    Stage,
    is_plain_pivot,
    pivot_measure,
    pivot_measures,
    runs_of,
)
from synthmill.domains.tables.export.scripts import (
    dictionary,
    listed,
    one_or_list,
    texts,
)
from synthmill.domains.tables.export.terms import measure, typed
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import common_type
from synthmill.search.export.python import string

_WITH_HEADER = '''
def with_header(table: pd.DataFrame) -> pd.DataFrame:
    """Makes the first row the header, and reads each column of numerals as numbers."""
    columns: dict[str, pd.Series] = {}
    for place, (_, cells) in enumerate(table.items(), 1):
        is_text, head = not pd.api.types.is_numeric_dtype(cells), cells.head(1).dropna()
        first = next((str(cell) for cell in head), f"column_{place}")
        name = first = first if is_text else first.removesuffix(".0")
        count, cells = 1, cells.iloc[1:].reset_index(drop=True)
        while name in columns:
            count += 1
            name = f"{first}_{count}"
        is_numerals = is_text and cells.count() and cells.str.fullmatch(NUMERAL).all()
        columns[name] = pd.to_numeric(cells).convert_dtypes() if is_numerals else cells
    return pd.DataFrame(columns)
'''
_NUMBERED = '[f"column_{{n + 1}}" for n in range({})]'


class PandasSteps(PandasRows):
    helpers: ClassVar = PandasRows.helpers | {"with_header": _WITH_HEADER}

    def step(self, stage: Stage) -> None:
        step, schema = stage.step, stage.before
        match step:
            case s.Select(names):
                self.select(names[: len(stage.after)], list(stage.after))
            case s.Drop(names):
                if own := [name for name in names if name in schema or stage.is_open]:
                    lenient = 'errors="ignore"' * stage.is_open
                    self.call("drop", f"columns={one_or_list(own)}", lenient)
            case s.Rename():
                self.call("rename", f"columns={texts(stage.renamed)}")
            case s.Filter(test):
                self.keep(f"{self.code(typed(test, schema)):column}")
            case s.Compute(name, value):
                self.compute({name: typed(value, schema)})
            case s.Window(name):
                self.label_rows()  # The new column is matched to the rows by their labels.
                self.assign({name: self.window(step)})
            case s.Top():
                self.top(step)
            case s.Skip(count):
                self.restart(f"{self.value}.iloc")
                self.keep(f"{count}:")
            case s.Distinct():
                self.call("drop_duplicates", "ignore_index=True")
                self.renumbered()
            case s.Sort(order) if order:
                self.call("sort_values", sorting(order), "ignore_index=True")
                self.renumbered()
            case s.Group(per, aggregates):
                self.group(per, {each.name: measure(each, schema) for each in aggregates})
            case s.Join():
                self.join(step, stage)
            case s.Union():
                self.union(stage)
            case s.FillDown(names):
                self.assign({name: f"{self.series(name)}.ffill()" for name in names})
            case s.Sort():
                pass
            case _:
                self._reshape(stage)
                self.renumbered()

    def _reshape(self, stage: Stage) -> None:
        match step := stage.step:
            case s.Pivot():
                self._pivot(step, stage)
            case s.Unpivot():
                self._unpivot(step, stage)
            case s.Explode(name, separator):
                self.as_texts([name])
                self.assign(
                    {name: f"{self.series(name)}.str.split({string(separator)}, regex=False)"}
                )
                self.call("explode", string(name), "ignore_index=True")
                parts = f'{self.series(name)}.astype("string")'
                self.assign({name: f'{parts}.str.strip(" ").replace("", pd.NA)'})
            case s.Fold():
                self._fold(step)
            case s.Transpose():
                type = common_type(self.schema.values())
                self.as_texts(self.schema if type == "text" else ())
                names = _NUMBERED.format(f"len({self.variable})")
                self.call("astype", TYPES[type])
                self.call("set_axis", names)
                self.call("transpose")
                self.call("reset_index", "drop=True")
            case s.Promote():
                self.helper("NUMERAL")
                self.restart(f"{self.helper('with_header')}({self.value})")
            case s.Demote(blank):
                self.as_texts(self.schema)
                names = f"{self.variable}.columns"
                cells = f"{names}.where(~{names}.isin({listed(blank)}))" if blank else names
                header = self.script.let("header", f"pd.DataFrame([{cells}], columns={names})")
                self.restart(f"pd.concat([{header}, {self.value}], ignore_index=True)")
                self.call("astype", '"string"')
                self.call("set_axis", _NUMBERED.format(f"len({names})"), 'axis="columns"')

    def _pivot(self, pivot: s.Pivot, stage: Stage) -> None:
        table, labels = self.variable, f"{self.series(pivot.column)}.dropna()"
        known, axes = f"{table}.dropna(subset={string(pivot.column)})", [*pivot.per, pivot.column]
        if not is_plain_pivot(pivot, stage):
            is_repeated = f"{known}.duplicated({listed(dict.fromkeys(axes))}).any()"
            self.check_seen_keys(pivot, stage, labels, is_repeated)
            return self.group(pivot.per, pivot_measures(pivot, stage))
        keys = f"sorted({labels}.unique())" if pivot.is_sorted else f"{labels}.unique()"
        keys, values = self.script.let("keys", keys), pivot.values
        cell = pivot_measure(pivot, next(iter(values), None), stage.before)
        chosen = f"[{one_or_list(values)}]" if values else ""
        if pivot.function or not values:
            cells = self.reduced(cell, known + groupby(listed(axes)) + chosen, True)
        else:
            cells = f"{known}.set_index({listed(axes)}){chosen}"
        cells = self.script.let("wide", f"{cells}.unstack()")
        if values[1:]:
            each = f"for value in {listed(values)} for key in {keys}"
            wide = (
                f'pd.DataFrame({{f"{{value}}_{{key}}": {cells}[value, key] {each}}}, {cells}.index)'
            )
        else:
            wide = f"{cells}[{keys}].rename(columns=str).rename_axis(columns=None)"
        self.script.lines.append(f"{cells} = {wide}{filling(cell._replace(fills_zero=False))}")
        self.index(listed(pivot.per))
        self.call("drop_duplicates")
        self.call("merge", f"{cells}.reset_index()", 'how="left"', f"on={one_or_list(pivot.per)}")
        if pivot.function in ("count", "count_distinct") or not values:
            self.call("convert_dtypes")
            cell = cell._replace(fills_zero=pivot.fills_zero)
        return self.call("fillna", f"dict.fromkeys({cells}, 0)") if cell.fills_zero else None

    def _unpivot(self, unpivot: s.Unpivot, stage: Stage) -> None:
        runs = runs_of(unpivot, stage)
        self.label_rows()
        if runs.is_plain:
            (value,) = runs.values
            self.as_texts(runs.turned if stage.after[value] == "text" else ())
            turned = f"value_vars={listed(runs.turned)}" * (not unpivot.is_rest)
            names = f"var_name={string(runs.name)}, value_name={string(value)}"
            self.call("melt", f"id_vars={listed(runs.kept)}", turned, names, "ignore_index=False")
        else:
            self.check_seen_columns(unpivot, f"len({self.variable}.columns)")
            parts = []
            for n, label in enumerate(runs.labels):
                cells = {name: f"{self.code(own[n]):column}" for name, own in runs.values.items()}
                parts.append(f"pd.DataFrame({dictionary({runs.name: string(label)} | cells)})")
            turned = self.script.let("turned", f"pd.concat([{', '.join(parts)}])")
            kept = f"{self.value}.loc[{turned}.index, {listed(runs.kept)}]"
            self.restart(f"pd.concat([{kept}, {turned}], axis=1)")
        self.call("sort_index", 'kind="stable"', "ignore_index=True")

    def _fold(self, fold: s.Fold) -> None:
        self.call("reset_index", "drop=True")  # The labels are now the rows' places.
        table = self.variable
        keys = f"{table}.index // {fold.count or f'len({table})'}"
        if fold.per:
            keys = one_or_list(fold.per)
        elif fold.condition:
            keys = (
                f"{self.code(typed(fold.condition, self.schema)):atom}.fillna(False).astype(bool)"
            )
            keys = f"({keys} | ({table}.index % {fold.count} == 0))" if fold.count else keys
            keys += ".cumsum()"
        records = self.script.let("records", table + groupby(keys))
        rest = f".drop(columns={one_or_list(fold.per)})" if fold.per else ""
        rows = self.script.let("rows", f"{table}{rest}.set_index({records}.ngroup())")
        places = self.script.let("places", f"{records}.cumcount().to_numpy()")
        each = f"for n in range({fold.count or f'{places}.max(initial=-1) + 1'})"
        parts: str = self.script.let(
            "parts", f'[{rows}[{places} == n].add_suffix(f"_{{n + 1}}") {each}]'
        )
        if fold.per:
            parts = f"[{table}[{listed(fold.per)}].drop_duplicates(ignore_index=True), *{parts}]"
        self.restart(f"pd.concat({parts}, axis=1)")
