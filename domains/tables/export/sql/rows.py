"""The steps that SQL has clauses for: columns, filters, sorts, groups, joins and unions."""

from collections.abc import Mapping, Sequence

from synthmill.domains.tables.export.code import Code, Constant
from synthmill.domains.tables.export.plan import Stage, join_keys
from synthmill.domains.tables.export.sql.query import Clause, Order, Query, qualified
from synthmill.domains.tables.export.sql.terms import SqlTerms
from synthmill.domains.tables.export.terms import Measure, Term, column, text_of, typed
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import paired


def read_by(*terms: Term | None) -> list[str]:
    parts = (part for term in terms if term for part in term.walk())
    return [part.value for part in parts if part.function == "column"]


class SqlRows(SqlTerms):
    keeps_order = False  # Whether a step after this one needs the order of the rows.

    def project(self, columns: Mapping[str, Term]) -> None:
        """Gives the query just these columns."""
        query = self.query
        self.make_room(Clause.LIMIT, read_by(*(t for t in columns.values() if t.args)))
        new = {name: self.code(term) for name, term in columns.items()}
        hides_key = bool(query.limit) and any(key.code not in new.values() for key in query.order)
        # With no aggregate left among its columns, a query of all rows would give one for each.
        loses_group = not query.group and any(term.is_literal for term in columns.values())
        is_summary = query.last >= Clause.GROUP and (hides_key or loses_group)
        if self.query is query and (
            query.is_distinct or is_summary or query.is_shadowed(query.late_codes, new)
        ):
            self.wrap()
        self.query.columns = {name: self.code(term) for name, term in columns.items()}

    def term(self, expr: s.Expr) -> Term:
        """A text program in it is computed first, as a column that the next projection drops."""
        return self._without_formulas(typed(expr, self.schema))

    def _without_formulas(self, term: Term) -> Term:
        if term.function != "formula":
            return term._replace(args=tuple(map(self._without_formulas, term.args)))
        from synthmill.domains.tables.export.formulas import for_sql

        self.make_room(Clause.WHERE)
        names = []
        for arg in term.args:
            is_column = arg.function == "column" and arg.value not in names
            names.append(arg.value if is_column else self.add("text", self.code(arg)))
        if self.query.aliases or any(
            self.query.columns[n] != self.query.given.get(n) for n in names
        ):
            self.wrap()
        output = for_sql(term.value, names, self.dialect.name)
        body = "\n".join(f"  {line}" for line in f"{output},\n''".split("\n"))
        name = self.add("output", Code(f"nullif(\n{body}\n)"))
        self.query.name, self.query.last = "computed", Clause.QUALIFY
        return Term("column", (), "text", name)

    def add(self, wanted: str, code: Code) -> str:
        self.query.columns[name := self.query.new_name(wanted)] = code
        return name

    def keep(self, names: Sequence[str]) -> None:
        self.query.columns = {name: self.query.columns[name] for name in names}

    def filter(self, test: Term) -> None:
        self.make_room(Clause.GROUP, read_by(test))
        query, is_grouped = self.query, self.query.last == Clause.GROUP
        has_computed_key = any(
            not key.startswith("\0") or key.level != "atom" for key in query.group
        )
        if is_grouped and (has_computed_key or query.is_shadowed([self.code(test)], query.columns)):
            self.wrap()
        word = "HAVING" if self.query.last == Clause.GROUP else "WHERE"
        parts = test.args if test.function == "and" else [test]
        self.query.tests.setdefault(word, []).extend(map(self.whole, parts))
        self.query.name = "filtered" if word == "WHERE" else self.query.name

    def sort(self, order: Sequence[s.Key]) -> None:
        self.make_room(Clause.DISTINCT, (key.column for key in order))
        if self.query.last == Clause.WINDOW and self.keeps_order:
            self.wrap()
        self.query.order = [*self.keys(order), *self.query.order * self.keeps_order]

    def limit(self, clause: str) -> None:
        if self.query.limit or not self.query.can_be_ordered:
            self.wrap()
        self.query.limit, self.query.last, self.query.name = clause, Clause.LIMIT, "taken"

    def open_window(self, window: s.Step) -> None:
        """One window can stand beside another, but can't read it."""
        if getattr(window, "function", "") in ("first", "last", "join"):
            self.numbered()
        codes = [
            self.query.columns[name] for name in s.names_in(window) & self.query.columns.keys()
        ]
        is_nested = any(" OVER (" in code for code in [*codes, *(k.code for k in self.query.order)])
        is_beside = self.query.last == Clause.WINDOW and not is_nested
        reads = sorted(s.names_in(window) & self.query.columns.keys())
        self.make_room(Clause.WINDOW if is_beside else Clause.WHERE, reads)
        self.query.last, self.query.name = Clause.WINDOW, "windowed"

    def top(self, top: s.Top) -> None:
        if top.ties and not top.order:
            return
        if not top.ties and not top.per:
            self.need_order("top", top.order)
            before, is_kept = self.query.order, self.keeps_order
            if not top.order or not (is_kept or any(not key.is_position for key in before)):
                self.keeps_order = True
                self.sort(top.order)
                self.limit(f"LIMIT {top.count}")
                self.keeps_order = is_kept
                return
        window = s.Window("", "rank" if top.ties else "row_number", None, top.per, top.order)
        self.open_window(window)
        self.query.name = "ranked"
        test = self.template(
            "<=" if top.count > 1 else "==", rank := self.window(window), str(top.count)
        )
        if self.dialect.name == "duckdb" and not self.query.is_shadowed([test], self.query.columns):
            self.query.tests["QUALIFY"], self.query.last = [test], Clause.QUALIFY
            return
        name = self.add("place", rank)
        self.wrap()
        place = self.query.columns.pop(name)
        self.query.tests["WHERE"] = [
            self.template("<=" if top.count > 1 else "==", place, str(top.count))
        ]

    def group(self, per: Sequence[str], measures: Mapping[str, Measure]) -> None:
        if self.keeps_order or any(
            m.function in ("first", "last", "join") for m in measures.values()
        ):
            self.numbered()
        terms = (term for each in measures.values() for term in (each.value, each.by))
        self.make_room(Clause.WHERE, [*per, *read_by(*terms)])
        query = self.query
        keys = {name: query.columns[name] for name in per}
        values = {name: self.reduced(each) for name, each in measures.items()}
        firsts = [key._replace(code=Code(f"min({key.code})")) for key in query.order]
        query.columns, query.order, query.name = keys | values, firsts * self.keeps_order, "grouped"
        if measures or query.order:
            query.group, query.last = list(keys.values()), Clause.GROUP
        else:
            query.is_distinct, query.last = True, Clause.DISTINCT

    def join(self, join: s.Join, stage: Stage, right: "SqlRows") -> None:
        pairs = join_keys(join, stage.before, stage.right.result)
        self.make_room(Clause.WHERE, join.columns[: len(pairs)])
        if any("LATERAL" in each for each in self.query.joins):
            self.wrap()
        query, other = self.query, right.query
        is_plain = all(other.given.get(name) == code for name, code in other.columns.items())
        if other.last or other.tests or other.joins or not is_plain or other.order:
            right.wrap()
        other = right.query
        alias, table = query.new_alias(other.source), self.dialect.identifier(other.source)
        table += f" AS {self.dialect.identifier(alias)}" * (alias != other.source)
        codes = qualified(self.dialect, alias, other.given)
        new = {other.given[name]: code for name, code in codes.items()}
        other.columns = {name: new[code] for name, code in other.columns.items()}
        test = " AND ".join(self.template("==", self.code(a), right.code(b)) for a, b in pairs)
        if join.how in ("semi", "anti"):
            exists = f"EXISTS (SELECT 1 FROM {table}{f' WHERE {test}' * bool(test)})"
            query.tests.setdefault("WHERE", []).append(Code("NOT " * (join.how == "anti") + exists))
            query.name = "filtered"
            return
        kind = "LEFT " if join.how == "left" else "" if test else "CROSS "
        query.joins.append(f"{kind}JOIN {table}" + f" ON {test or 'TRUE'}" * (kind != "CROSS "))
        query.columns |= {own: other.columns[name] for name, own in stage.added.items()}
        inner = [key._replace(code=new[key.code]) for key in other.order]
        query.order = [*query.order, *inner] if self.keeps_order and query.order else []
        query.name = "joined"

    def union(self, stage: Stage, right: "SqlRows") -> None:
        pairs = paired(stage.before, stage.right.result)
        for side, names in (self, list(pairs)), (right, list(pairs.values())):
            terms = (column(name, side.schema) for name in names)
            types = stage.after.items()
            own = zip(types, terms, strict=True)
            side.project({name: text_of(t) if type == "text" else t for (name, type), t in own})
        self.append([self, right])

    def append(self, sides: Sequence["SqlRows"]) -> None:
        names, selects = list(self.query.columns), []
        is_ordered = self.keeps_order and all(side.query.order for side in sides)
        keys = [self.query.new_name(name) for name in ("part", "row_id")] * is_ordered
        for number, side in enumerate(sides, 1):
            if is_ordered:
                side.numbered()
            side.make_room(Clause.DISTINCT)
            if is_ordered:
                place = Constant(str(number), str(number)), side.query.order[0].code
                side.query.columns |= zip(keys, place, strict=True)
            side.query.given = {}  # With `*`, the columns of other data might not line up.
            selects.append(side.query.text())
        table = self.statement.define("appended", "\nUNION ALL\n".join(selects))
        self.query = Query.of(self.dialect, table, [*names, *keys])
        self.query.order = [Order(self.query.columns.pop(key), is_position=True) for key in keys]
