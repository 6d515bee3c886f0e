"""Terms, aggregates and windows as SQL, in a query that is wrapped where they can't stand in it."""

import re
from collections.abc import Iterable, Sequence

from synthmill.domains.tables.export.code import Code, Constant, chained, filled
from synthmill.domains.tables.export.plan import Plan
from synthmill.domains.tables.export.sql.dialects import WHOLE_NUMERAL
from synthmill.domains.tables.export.sql.query import Clause, Order, Query, Statement, sort_keys
from synthmill.domains.tables.export.terms import Measure, Term, literal, measure, operand
from synthmill.domains.tables.operators import steps as s
from synthmill.search.core.domain import CannotExport

_LONGEST_INLINED = 70  # A column with longer code is computed in a CTE before it is used.
_CASTS = {"integer_text": "text", "date_of": "text", "number": "number", "as_integer": "integer"}
_SO_FAR = " ROWS UNBOUNDED PRECEDING"


class SqlTerms:
    def __init__(self, statement: Statement, plan: Plan) -> None:
        self.statement, self.dialect, self.schema = statement, statement.dialect, plan.schema
        self.query = Query.of(self.dialect, plan.table, plan.schema)
        # While the rows have this order, and none is dropped, it numbers them from 1.
        self.fresh_numbers: list[Order] = []

    def wrap(self) -> None:
        self.query = self.query.wrapped(self.statement)

    def make_room(self, clause: Clause, reads: Iterable[str] = ()) -> None:
        """Lets the query take a clause that reads these columns."""
        codes = [self.query.columns[name] for name in reads]
        is_odd = any(len(code) > _LONGEST_INLINED or type(code) is Constant for code in codes)
        if is_odd or self.query.last > clause:
            self.wrap()

    def note(self, sentence: str) -> None:
        self.statement.notes[sentence] = None

    def template(self, name: str, *args: str) -> Code:
        if name not in self.dialect.templates:
            raise CannotExport(f"it lacks {name}")
        return filled(self.dialect.templates[name], *args)

    def constant(self, value: s.Cell | bool, type: str = "text") -> Constant:
        bare = self.dialect.literal(value)
        return Constant(bare, self.cast(bare, type) if value is None else bare)

    def cast(self, code: str, type: str) -> Code:
        return Code(f"CAST({code} AS {self.dialect.types[type]})")

    def whole(self, term: Term) -> Code:
        """The code of a term, with a type even if it is null."""
        code = self.code(term)
        return Code(f"{code:column}") if type(code) is Constant else code

    def code(self, term: Term) -> Code:
        if term.function == "column":
            return self.query.columns[term.value]
        if term.is_literal:
            return self.constant(term.value, term.type)
        first, *rest = args = [self.whole(arg) for arg in term.args]
        listed = ", ".join(args)
        match term.function:
            case "and" | "or" as name:
                return chained(name.upper(), "not", args)
            case "<" | "<=" | ">" | ">=" if term.args[0].type == "text":
                args[1] = self.by_code_point(args[1])
            case "/":
                divisor = args[1] if term.args[1].is_literal else Code(f"nullif({args[1]}, 0)")
                is_whole = all(arg.type == "integer" for arg in term.args)
                is_cast = is_whole and "whole /" in self.dialect.templates
                return self.template("whole /" if is_cast else "/", first, divisor)
            case "sum_of" | "mean_of" as name:
                total = chained("+", "sum", [f"coalesce({arg}, 0)" for arg in args])
                if name == "sum_of":
                    return Code(f"CASE WHEN coalesce({listed}) IS NOT NULL THEN {total} END")
                known = " + ".join(f"CAST({arg:concat} IS NOT NULL AS INTEGER)" for arg in args)
                return filled("{0} / nullif({1}, 0)", self.cast(total, "number"), known)
            case "min_of" | "max_of" | "coalesce" as name:
                function = {"min_of": "least", "max_of": "greatest"}.get(name, name)
                return Code(f"{function}({listed})")
            case "unite":
                return Code(f"nullif(concat_ws({listed}), '')")
            case "if":
                other = f" ELSE {args[2]}" * (term.args[2] != literal(None, term.args[2].type))
                return Code(f"CASE WHEN {first} THEN {rest[0]}{other} END")
            case "lookup":
                pairs = (map(self.dialect.literal, pair) for pair in term.value.items())
                return Code(f"CASE {first}{''.join(f' WHEN {a} THEN {b}' for a, b in pairs)} END")
            case "in":
                return filled("{0:concat} IN ({1})", first, ", ".join(rest))
            case "is_number":
                args.append(self.constant(WHOLE_NUMERAL))
            case "date":
                format = term.args[1].value
                own = self.constant(self._date_format(format))
                return self.template("time" if "%M" in format else "date", first, own)
            case name if name in _CASTS and name not in self.dialect.templates:
                return self.cast(first, _CASTS[name])
        return self.template(term.function, *args)

    def _date_format(self, format: str) -> str:
        fields = self.dialect.date_fields
        if not re.fullmatch(f"(?:%[{''.join(fields)}]|[-/.:, ])+", format):
            raise CannotExport(f"it can't read a date in the format {format!r:.40}")
        # Spark's short fields can't be told apart where they touch.
        is_packed = self.dialect.name == "spark" and bool(re.search("%.%", format))
        own = {k: v * 2 if is_packed and k in "mdHIMS" else v for k, v in fields.items()}
        return re.sub("%(.)", lambda found: own[found[1]], format)

    def by_code_point(self, code: Code) -> Code:
        return code if self.dialect.name != "postgres" else self.template("by_code_point", code)

    def keys(self, order: Sequence[s.Key]) -> list[Order]:
        columns = self.query.columns
        return [
            Order(columns[k.column], k.descending, self.schema[k.column] == "text") for k in order
        ]

    def over(self, per: Iterable[str], order: Iterable[Order] = (), frame: str = "") -> str:
        partition = ", ".join(self.query.columns[name] for name in per)
        ordered = ", ".join(sort_keys(self.dialect, order))
        parts = [f"PARTITION BY {partition}"] * bool(partition) + [f"ORDER BY {ordered}"] * bool(
            ordered
        )
        return f"OVER ({' '.join(parts)}{frame})"

    def need_order(self, use: str, keys: Sequence[s.Key] = ()) -> None:
        if not (keys or self.query.order):
            raise CannotExport(f"{use} needs the order of the rows, which its tables don't have")
        self.note_ties()

    def note_ties(self) -> None:
        if self.dialect.name != "duckdb":
            self.note("Where rows tie, or have no order, the database chooses which comes first.")

    def numbered(self) -> None:
        """Makes the rows' order a single column."""
        if len(self.query.order) > 1 or not all(key.is_position for key in self.query.order):
            self.make_room(Clause.WHERE)
            self.number_by(self.query.order)

    def number_by(self, order: Sequence[Order]) -> None:
        self.query.order = [Order(Code(f"row_number() {self.over((), order)}"), is_position=True)]
        self.query.name = "numbered"
        self.wrap()
        self.fresh_numbers = self.query.order

    def reduced(self, own: Measure) -> Code:
        value, function, order = (
            self.whole(own.value) if own.value else Code(),
            own.function,
            self.query.order,
        )
        if own.by:
            self.note_ties()
            best = Order(by := self.code(own.by), function == "max_by", own.by.type == "text")
            ordered = f" ORDER BY {', '.join(sort_keys(self.dialect, [best, *order]))}"
            is_native = function in self.dialect.templates
            code = self.template(function if is_native else "at_best", value, by, ordered)
        elif function in ("first", "last"):
            self.need_order(function)
            code = self.template(function, value, order[0].code)
        elif function == "join":
            self.note_ties()
            ordered = f"ORDER BY {order[0].code}" if order else ""
            args = value, self.constant(own.separator)
            if ordered and "ordered join" in self.dialect.templates:
                code = self.template("ordered join", *args, ordered)
            else:
                code = self.template("join", *args, ordered and f" {ordered}")
        else:
            is_ordered = function in ("min", "max") and own.type == "text"
            code = self.template(function, self.by_code_point(value) if is_ordered else value)
        if own.hides_zero or own.fills_zero:
            return Code(f"{'nullif' if own.hides_zero else 'coalesce'}({code}, 0)")
        return code

    def window(self, window: s.Window) -> Code:
        function, per, keys = window.function, window.per, self.keys(window.order)
        if function in ("rank", "dense_rank"):
            return Code(f"{function}() {self.over(per, keys)}" if keys else "CAST(1 AS INTEGER)")
        if function in s.Ranking.__args__ or function in ("first", "last"):  # type: ignore[attr-defined]
            is_ranking = function not in ("first", "last")
            self.need_order(function, window.order if is_ranking else ())
            order = [*keys * is_ranking, *self.query.order]
            if function == "row_number":
                return Code(f"row_number() {self.over(per, order)}")
            value = self.code(operand(window.column or "", function, self.schema))
            if function == "running_sum":
                return Code(f"sum({value}) {self.over(per, order, _SO_FAR)}")
            if is_ranking:
                return Code(f"{function}({value}) {self.over(per, order)}")
            known = Order(self.template("is_null", value), is_position=True)
            place = Order(order[0].code, function == "last")
            return Code(f"first_value({value}) {self.over(per, [known, place])}")
        if function in self.dialect.lacks_over_windows:
            raise CannotExport(f"it lacks {function} over a window")
        whole = measure(s.Aggregate("", function, window.column), self.schema)  # type: ignore[arg-type]
        return Code(f"{self.reduced(whole)} {self.over(per)}")

    def filled_down(self, name: str) -> Code:
        own = self.template("fill down", self.query.columns[name])
        return Code(f"{own} {self.over((), self.query.order, _SO_FAR)}")
