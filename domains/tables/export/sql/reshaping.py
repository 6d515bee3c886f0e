"""The steps that move cells between rows and columns, for the columns that the example had."""

import re
from collections.abc import Mapping, Sequence
from copy import copy

from synthmill.domains.tables.export.code import Code, chained, filled
from synthmill.domains.tables.export.plan import Stage, fold_length, pivot_measures, runs_of, where
from synthmill.domains.tables.export.sql.query import Clause, Order, Query, qualified
from synthmill.domains.tables.export.sql.rows import SqlRows, read_by
from synthmill.domains.tables.export.terms import Measure, Term, column, literal, text_of
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import common_type
from synthmill.search.core.domain import CannotExport


class SqlReshaping(SqlRows):
    def pivot(self, pivot: s.Pivot, stage: Stage) -> None:
        self.note("The pivot has a column for each key that the example had, and for no other.")
        if not pivot.function:
            self.note("It assumes one row for each of its cells.")
        self.group(pivot.per, pivot_measures(pivot, stage))

    def unpivot(self, unpivot: s.Unpivot, stage: Stage) -> None:
        runs = runs_of(unpivot, stage)
        if unpivot.is_rest:
            self.note("The columns to unpivot are those that the example had.")
        labels = [literal(label, "text") for label in runs.labels]
        self._stack(runs.kept, {runs.name: labels, **runs.values}, self.keeps_order)
        self.query.name = "unpivoted"

    def _stack(
        self, kept: Sequence[str], new: Mapping[str, Sequence[Term]], is_ordered: bool
    ) -> None:
        """Turns each row into several, each of which has the next term of each new column."""
        self.make_room(Clause.WHERE, read_by(*(term for own in new.values() for term in own)))
        query, names = self.query, list(new)
        rows = [list(row) for row in zip(*map(self._alike, new.values()), strict=True)]
        if is_ordered := is_ordered and bool(query.order):
            names.append(Query(self.dialect, "", {}, dict.fromkeys(new, Code())).new_name("place"))
            rows = [[*row, str(number)] for number, row in enumerate(rows, 1)]
        alias, head = query.new_alias("cells"), ", ".join(map(self.dialect.identifier, names))
        lines = [", ".join(row) for row in rows]
        if self.dialect.name == "spark":
            body = ",\n  ".join([str(len(rows)), *lines])
            query.joins.append(f"LATERAL VIEW stack(\n  {body}\n) {alias} AS {head}")
        else:
            body = ",\n  ".join(f"({line})" for line in lines)
            query.joins.append(f"CROSS JOIN LATERAL (VALUES\n  {body}\n) AS {alias} ({head})")
        cells = qualified(self.dialect, alias, names)
        query.columns = {n: query.columns[n] for n in kept} | {name: cells[name] for name in new}
        query.order = [*query.order, Order(cells[names[-1]], is_position=True)] * is_ordered

    def _alike(self, terms: Sequence[Term]) -> list[str]:
        """Spark stacks only values of the very same type."""
        type = common_type(term.type for term in terms)
        is_cast = self.dialect.name == "spark" and type != "text"
        return [self.cast(code, type) if is_cast else code for code in map(self.whole, terms)]

    def explode(self, explode: s.Explode) -> None:
        self.make_room(Clause.WHERE, [explode.column])
        query, separator = self.query, explode.separator
        if self.dialect.name == "spark":  # It splits at a pattern.
            separator = re.sub(r"[][\\.^$|?*+(){}]", r"\\\g<0>", separator)
        text, alias = (
            self.code(text_of(column(explode.column, self.schema))),
            query.new_alias("parts"),
        )
        part, place = qualified(self.dialect, alias, ["part", "place"]).values()
        args = text, self.constant(separator), alias, "part", "place"
        query.joins.append(self.template("parts", *args))
        query.columns[explode.column], query.name = self.template("trimmed", part), "exploded"
        is_ordered = self.keeps_order and bool(query.order)
        query.order = [*query.order, Order(place, is_position=True)] * is_ordered

    def _hidden(self, wanted: str, code: str, name: str) -> Term:
        """Adds a column of integers that only this step reads."""
        own, self.query.name = self.add(wanted, Code(code)), name
        self.wrap()
        return Term("column", (), "integer", own)

    def _place(self, per: Sequence[str] = ()) -> Term:
        """Each row's place in its group, from 1."""
        self.make_room(Clause.WHERE, per)
        order = self.query.order
        if (
            not per
            and order == self.fresh_numbers
            and not self.query.tests
            and not self.query.joins
        ):
            return Term("column", (), "integer", self.add("row_id", order[0].code))
        return self._hidden("place", f"row_number() {self.over(per, order)}", "placed")

    def _failure(self, test: str, message: str) -> list[Code]:
        """A condition that holds, unless the query has to fail. Postgres lacks a way to fail."""
        if "error" not in self.dialect.templates:
            return []
        error = self.template("error", self.constant(message))
        return [Code(f"CASE WHEN {test} THEN {error} ELSE TRUE END")]

    def fold(self, fold: s.Fold, stage: Stage) -> None:
        self.need_order("fold")
        keys, others = list(fold.per), [name for name in stage.before if name not in fold.per]
        if not others or not fold_length(fold, stage):
            raise CannotExport("a fold has no cells to put side by side")
        self.numbered()
        if keys or fold.condition or not fold.count:
            keys = keys or self._record(fold)
            place = self._place(keys)
        else:
            row = self.code(self._place())
            keys = [self.add("record", Code(f"ceil({row} / {fold.count}.0)"))]
            place = self._hidden("line", f"({row} - 1) % {fold.count} + 1", "records")
        places = range(1, fold_length(fold, stage) + 1)
        cells = (_cell(column(name, stage.before), place, n) for n in places for name in others)
        names = list(stage.after)[len(fold.per) :]
        self.group(keys, dict(zip(names, cells, strict=True)))
        self.keep(list(stage.after))
        if not fold.count:
            self.note(
                f"No record may be longer than the example's longest, which had {places[-1]}."
            )
            self.query.tests["HAVING"] = self._failure(
                f"count(*) > {places[-1]}", "a record is too long"
            )
        self.query.name = "folded"

    def _record(self, fold: s.Fold) -> list[str]:
        """Adds a key for the records that start where a condition holds, and returns its name."""
        test = self.term(fold.condition) if fold.condition else literal(False, "boolean")
        place = self._place() if fold.count else None
        self.make_room(Clause.WHERE, read_by(test))
        starts = [self.code(test)]
        if place:
            starts.append(filled("({0} - 1) % {1} = 0", self.code(place), str(fold.count)))
        count = f"count(CASE WHEN {chained('OR', 'not', starts)} THEN 1 END)"
        return [
            self._hidden("record", f"{count} {self.over((), self.query.order)}", "records").value
        ]

    def transpose(self, stage: Stage) -> None:
        self.need_order("transpose")
        self.note("The transpose needs as many rows as the example had.")
        place, type = self._place(), common_type(stage.before.values())
        terms = [column(name, stage.before) for name in stage.before]
        line, cell = self.query.new_name("line"), self.query.new_name("cell")
        lines = [literal(n, "integer") for n in range(1, len(terms) + 1)]
        cells = [*map(text_of, terms)] if type == "text" else terms
        self._stack([place.value], {line: lines, cell: cells}, False)
        value, names = Term("column", (), type, cell), enumerate(stage.after, 1)
        self.group([line], {name: _cell(value, place, n) for n, name in names})
        self.query.order = [Order(self.query.columns.pop(line), is_position=True)]
        test = f"count(*) <> {len(stage.after)}"
        self.query.tests["HAVING"] = self._failure(test, "the table has another number of rows")
        self.query.name = "transposed"

    def promote(self, stage: Stage) -> None:
        self.need_order("promote")
        self.note("The first row has to hold the names that it did in the example.")
        place = self._place()
        self.make_room(Clause.WHERE, stage.before)
        old, odd, fractions = [column(name, stage.before) for name in stage.before], [], []
        for number, (term, (name, type)) in enumerate(
            zip(old, stage.after.items(), strict=True), 1
        ):
            text = self.code(text_of(term))
            # A name of these forms may have been made for an empty or a repeated cell.
            own = "" if name == f"column_{number}" else name.rpartition("_")[0]
            is_made = name == f"column_{number}" or own in stage.after
            names = ", ".join(map(self.dialect.literal, [name, own] if is_made else [name]))
            odd.append(
                f"coalesce({text}, '') " + (f"NOT IN ({names})" if is_made else f"<> {names}")
            )
            if (term.type, type, self.dialect.name) == ("text", "integer", "duckdb"):
                fractions.append(f"contains({text}, '.')")  # Its cast would round them.
        test = f"{self.code(place)} = 1 AND ({' OR '.join(odd)})"
        tests = self._failure(test, "the header is not the example's")
        if fractions:
            test = f"{self.code(place)} > 1 AND ({' OR '.join(fractions)})"
            tests += self._failure(test, "a column of whole numbers has a fraction")
        self.query.tests.setdefault("WHERE", []).extend(tests)
        self.keep(list(stage.before))
        # Unlike a filter, an offset is sure to take the header away before the casts.
        self.limit("OFFSET 1")
        self.query.name = "body"
        self.wrap()
        codes = (self.code(term) for term in old)
        self.query.columns = {
            name: code if term.type == type else self.cast(code, type)
            for term, code, (name, type) in zip(old, codes, stage.after.items(), strict=True)
        }

    def demote(self, demote: s.Demote, stage: Stage) -> None:
        self.need_order("demote")
        pairs = list(zip(stage.after, stage.before, strict=True))
        self.project({new: text_of(column(old, stage.before)) for new, old in pairs})
        names = {new: None if old in demote.columns else old for new, old in pairs}
        header, first = copy(self), [Order(self.constant(1), is_position=True)]
        cells: dict[str, Code] = {new: self.constant(old) for new, old in names.items()}
        header.query = Query(self.dialect, "", {}, cells, first)
        self.append([header, self])


def _cell(value: Term, place: Term, number: int) -> Measure:
    """The value in the one row of a group that has this place."""
    test = Term("==", (place, literal(number, "integer")), "boolean")
    return where(test, Measure("max", value, "number"))
