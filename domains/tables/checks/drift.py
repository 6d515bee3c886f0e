"""Refuses a later table whose cells a pipeline would misread, and notes what joins do to rows."""

import re
from collections.abc import Iterator, Mapping

from synthmill.domains.tables import data
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import NUMERAL, Frame, TableError
from synthmill.domains.tables.operators.functions import ISO_DATE
from synthmill.domains.tables.saved import Kind, Kinds, Schema
from synthmill.search.program.errors import excerpt

# For each kind: a pattern, whether the cells that match it are the odd ones, and what is expected.
_RULES: dict[Kind, tuple[str, bool, str]] = {
    "number": (f"^(?:{NUMERAL})$", False, "numbers"),
    "date": (f"^(?:{ISO_DATE.pattern})$", False, "dates like 2024-12-31"),
    "point": (r",[0-9]{0,2}(?:[^0-9]|$)|,[0-9]{4}|\..*,", True, "numbers like 1,234.5"),
    "comma": (r"\.[0-9]{0,2}(?:[^0-9]|$)|\.[0-9]{4}|,.*\.", True, "numbers like 1.234,5"),
}
_MOVE_CELLS = s.Unpivot, s.Fold, s.Transpose, s.Union
_GROUP_MARKS: dict[s.Cell, Kind] = {",": "point", ".": "comma"}


def kinds_in(pipeline: s.Pipeline, tables: Mapping[str, data.Data]) -> Kinds:
    """What the example's columns are like, where the pipeline's result rests on that."""
    parts = list(s.walk(pipeline))
    compared = s.names_in(tuple(part for part in parts if _goes_by_order(part)))
    removals = [each for each in parts if isinstance(each, s.Op) and each.function == "replace"]
    marks = [each.args[1].literal for each in removals if each.args[2] == s.Lit("")]  # type: ignore[union-attr]
    amounts, moves = s.names_in(tuple(removals)), any(isinstance(e, _MOVE_CELLS) for e in parts)
    found: Kinds = {}
    for table, name in ((own, name) for own in tables for name in tables[own].columns):
        cells, kinds = data.as_frame(tables[table])[name], list[Kind]()
        # A join may add a suffix to a name, and some steps move any column's cells to a new one.
        if compared and (moves or {name, f"{name}_{table}"} & compared):
            kinds.append("date" if cells.type == "text" else "number")
        if cells.type == "text" and amounts and (moves or {name, f"{name}_{table}"} & amounts):
            kinds += [_GROUP_MARKS[mark] for mark in marks if mark in _GROUP_MARKS]
        for kind in kinds:
            if _odd_cell(tables[table], name, kind) is None and _has_digits(tables[table], name):
                found.setdefault(table, {}).setdefault(name, kind)
    for join in (
        each for each in parts if isinstance(each, s.Join) and each.how in ("inner", "left")
    ):
        if (
            len(join.right_columns) == 1
            and not join.right.steps
            and not _repeats(tables[join.right.table], *join.right_columns)
        ):
            found.setdefault(join.right.table, {}).setdefault(join.right_columns[0], "key")
    return found


def _repeats(table: data.Data, name: str) -> bool:
    if isinstance(table, Frame):
        cells = [cell for cell in table[name].values if cell is not None]
        return len(set(cells)) < len(cells)
    return bool(table[name].drop_nulls().is_duplicated().any())


def _goes_by_order(part: object) -> bool:
    """Such a part would put texts in order without complaint, and so put 100 before 9."""
    is_extreme = getattr(part, "function", "") in ("min", "max", "<", "<=", ">", ">=")
    return is_extreme or isinstance(part, s.Key)


def _has_digits(table: data.Data, name: str) -> bool:
    is_text = data.as_frame(table)[name].type == "text"
    return not is_text or _first(table, name, "^[^A-Za-z]?-?[0-9]", True) is not None


def check(kinds: Kinds, tables: Mapping[str, data.Data]) -> None:
    """Raises TableError, which names a cell. The tables must have the example's types."""
    for own, table in tables.items():
        for name, kind in kinds.get(own, {}).items():
            if (
                kind in _RULES
                and name in table.columns
                and (odd := _odd_cell(table, name, kind)) is not None
            ):
                expected = f"where the example had {_RULES[kind][2]}"
                raise TableError(f"the column {excerpt(name)} has {excerpt(odd)}, {expected}")


def check_marks(schema: Schema, table: data.Data) -> None:
    """Where whole numbers were, 139.600 may well be 139,600. Raises TableError."""
    for name in (each for each in table.columns if schema.get(each) == "integer"):
        if data.as_frame(table)[name].type != "integer":
            texts = data.typed_like(table, {name: "text"})
            is_grouped = _first(texts, name, r"^-?[0-9]{1,3}(?:\.[0-9]{3})*$", False) is None
            if is_grouped and (odd := _first(texts, name, r"\.", True)):
                cause = "where the example had whole numbers, so the point may mark thousands"
                raise TableError(f"the column {excerpt(name)} has {excerpt(odd)}, {cause}")


def _odd_cell(table: data.Data, name: str, kind: Kind) -> str | None:
    is_text = data.as_frame(table)[name].type == "text"
    return _first(table, name, *_RULES[kind][:2]) if is_text else None


def _first(table: data.Data, name: str, pattern: str, matches: bool) -> str | None:
    """The first text of the column that matches the pattern, or else the first that doesn't."""
    if isinstance(table, Frame):
        texts = filter(None, table[name].values)
        return next((text for text in texts if bool(re.search(pattern, text)) == matches), None)
    found: str | None = table[name].filter(table[name].str.contains(pattern) == matches).first()
    return found


def remarks(
    pipeline: s.Pipeline, kinds: Kinds, tables: Mapping[str, data.Data], most_cells: float
) -> Iterator[str]:
    """A sentence for each join that drops rows, or repeats them where the example's didn't."""
    for table, own in kinds.items():
        for name in (each for each, kind in own.items() if kind == "key"):
            if table in tables and name in tables[table].columns and _repeats(tables[table], name):
                where = f"The column {excerpt(name)} of {excerpt(table)}"
                yield f"{where} has some value twice, unlike the example's. The join repeats rows."
    for place, step in enumerate(pipeline.steps):
        if isinstance(step, s.Join) and step.how == "inner" and step.columns:
            lone = s.Join("anti", step.right, step.columns, step.right_columns)
            rows = data.run(
                s.Pipeline(pipeline.table, (*pipeline.steps[:place], lone)), tables, most_cells
            )
            if rows.height:
                first = data.as_frame(rows[:1] if not isinstance(rows, Frame) else rows)
                key = ", ".join(map(excerpt, first.rows(step.columns)[0]))
                count = "1 row has" if rows.height == 1 else f"{rows.height:,} rows have"
                table = excerpt(step.right.table)
                yield f"{count} no partner in {table}, such as {key}. The join drops such rows."
