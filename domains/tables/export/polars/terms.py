"""Terms, aggregates and windows as Polars expressions."""

import re
from collections.abc import Sequence
from typing import ClassVar

from synthmill.domains.tables.export.code import Code, Constant, chained, filled
from synthmill.domains.tables.export.scripts import (
    ARITHMETIC,
    Chain,
    constant,
    listed,
    one_or_list,
    texts,
)
from synthmill.domains.tables.export.terms import COUNTS, Measure, Term, column, measure, operand
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import NUMERAL, Type
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import raw_string, string

TYPES = {"integer": "pl.Int64", "number": "pl.Float64", "text": "pl.String"}
_TEMPLATES = {
    **ARITHMETIC,
    "/": "{0:product} / {1:atom}.replace(0, None)",
    "integer_text": "{0:atom}.cast(pl.String)",
    "number_text": '{0:atom}.cast(pl.String).str.strip_suffix(".0")',
    "as_integer": "{0:atom}.cast(pl.Int64)",
    "as_day": '{0:atom}.str.head(10).str.to_date("%Y-%m-%d")',
    "number": '{0:atom}.str.strip_chars(" ").cast(pl.Float64)',
    **{name: f"{{0}}.dt.{name}()" for name in ("year", "quarter", "month", "day")},
    "year_month": '{0}.dt.to_string("%Y-%m")',
    "date_of": "{0}.cast(pl.String)",
    "days_between": "({1} - {0}).dt.total_days()",
    "lower": "{0:atom}.str.to_lowercase()",
    "trim": '{0:atom}.str.strip_chars(" ").replace("", None)',
    "replace": '{0:atom}.str.replace_all({1}, {2}, literal=True).replace("", None)',
    "is_null": "{0:atom}.is_null()",
    "not_null": "{0:atom}.is_not_null()",
    "is_number": "{0:atom}.str.contains(NUMERAL).fill_null(False)",
    "contains": "{0:atom}.str.contains({1}, literal=True)",
    "starts_with": "{0:atom}.str.starts_with({1})",
    "not": "~{0:atom}",
}
_REDUCTIONS = {
    **{name: f"{{0:atom}}.{name}()" for name in ("count", "mean", "median", "std", "min", "max")},
    "size": "pl.len()",
    "count_distinct": "{0:atom}.drop_nulls().n_unique()",
    "sum": "pl.when({0:atom}.count() > 0).then({0:atom}.sum())",
    "first": "{0:atom}.first(ignore_nulls=True)",
    "last": "{0:atom}.last(ignore_nulls=True)",
    "join": '{0:atom}.str.join({2}).replace("", None)',
    "min_by": "{0:atom}.filter({1} == {1}.min()).first()",
    "max_by": "{0:atom}.filter({1} == {1}.max()).first()",
}
_HELPERS = {
    "NUMERAL": f"NUMERAL = {raw_string(f'^(?:{NUMERAL})$')}",
    "rounded": '''
def rounded(number: pl.Expr, places: int) -> pl.Expr:
    """Rounds halves away from zero, also where a float falls just short of one."""
    nudge = number.sign() * 10.0 ** (-9 - places)
    return (number + nudge).round(places, mode="half_away_from_zero")
''',
}


def is_selector(name: str) -> bool:
    """Whether Polars takes this for no name, or for a pattern that selects columns."""
    return name in ("", "*") or (name.startswith("^") and name.endswith("$"))


def col(name: str) -> Code:
    return Code(f"pl.col({string(name)})")


class PolarsTerms(Chain):
    helpers: ClassVar = _HELPERS

    def code(self, term: Term) -> Code:
        if term.function == "column":
            return col(term.value)
        if term.is_literal:
            bare, is_typed = constant(term.value), term.value is None or term.type == "integer"
            dtype = f", {TYPES.get(term.type, 'pl.Boolean')}" * is_typed
            return Constant(bare, f"pl.lit({bare}{dtype})")
        if term.function == "formula":
            from synthmill.domains.tables.export.formulas import for_polars

            return for_polars(term, self)
        return self.function(term, [self.code(arg) for arg in term.args])

    def function(self, term: Term, args: Sequence[Code]) -> Code:
        first, *rest = args
        columns = ", ".join(f"{arg:column}" for arg in args)
        settings = [arg.value for arg in term.args[1:]]
        match term.function:
            case "and" | "or" as name:
                tests = [Code(f"{arg:column}") if type(arg) is Constant else arg for arg in args]
                return chained(symbol := "&" if name == "and" else "|", symbol, tests)
            case "/" if term.args[1].is_literal:
                return filled("{0:product} / {1}", *args)
            case "round":
                return Code(f"{self.helper('rounded')}({first}, {rest[0]})")
            case "sum_of":
                is_known = f"pl.coalesce({columns}).is_not_null()"
                return Code(f"pl.when({is_known}).then(pl.sum_horizontal({columns}))")
            case "mean_of" | "min_of" | "max_of" as name:
                return Code(f"pl.{name[:-3]}_horizontal({columns})")
            case "date":
                return self.date(first, settings[0])
            case "part":
                place = settings[1] - (settings[1] > 0)
                own = f"{first:atom}.str.split({rest[0]}).list.get({place}, null_on_oob=True)"
                return Code(f'{own}.str.strip_chars(" ").replace("", None)')
            case "unite":
                parts = ", ".join(f"{arg:column}" for arg in rest)
                own = f"pl.concat_str({parts}, separator={first}, ignore_nulls=True)"
                return Code(f'{own}.replace("", None)')
            case "coalesce" if len(args) == 2 and term.args[1].is_literal and settings != [None]:
                return Code(f"{first:atom}.fill_null({rest[0]})")
            case "coalesce":
                return Code(f"pl.coalesce({columns})")
            case "if":
                own = f"pl.when({first:column}).then({rest[0]:column})"
                return Code(own if rest[1] == "None" else f"{own}.otherwise({rest[1]:column})")
            case "lookup":
                own = f"{texts(term.value)}, default=None, return_dtype=pl.String"
                return Code(f"{first:atom}.replace_strict({own})")
            case "in" if any(arg.type == "number" for arg in term.args):
                own = f"{first:atom}" + ".cast(pl.Float64)" * (term.args[0].type != "number")
                return Code(f"{own}.is_in({listed(map(float, settings))})")
            case "in":
                return Code(f"{first:atom}.is_in({listed(settings)})")
            case "year" | "quarter" | "month" | "day" as name:
                return self.wide(filled(_TEMPLATES[name], first))
            case "is_number":
                self.helper("NUMERAL")
            case name if name not in _TEMPLATES:
                raise CannotExport(f"it lacks the function {name}")
        return filled(_TEMPLATES[term.function], *args)

    def date(self, text: Code, format: str) -> Code:
        if re.search("%[^YymdbBHIMSp%]", format) or not re.search("%[Yy]", format):
            raise CannotExport(f"it can't read a date in the format {format!r:.40}")
        if "%d" not in format:  # Polars needs a day.
            text, format = filled('{0:sum} + " 1"', text), f"{format} %d"
        if "%M" not in format:
            return Code(f"{text:atom}.str.to_date({string(format)}).cast(pl.String)")
        moment = f"{text:atom}.str.to_datetime({string(format)})"
        return Code(f'{moment}.dt.to_string("%Y-%m-%d %H:%M:%S")')

    def wide(self, code: Code) -> Code:
        return filled("{0:atom}.cast(pl.Int64)", code) if self.script.widens else code

    def cast(self, term: Term, type: Type) -> str:
        """The term as a column, with integers as floats if the type is `number`."""
        code = self.code(term)
        return f"{code:column}" if term.type == type else f"{code:atom}.cast({TYPES[type]})"

    def summand(self, term: Term, code: Code) -> Code:
        """The code of a term that is to be added up."""
        return code

    def reduced(self, own: Measure, cells: Code | None = None) -> Code:
        """`cells` stands for the measure's value, if it is given."""
        if own.value:
            cells = cells or self.code(own.value)
            cells = self.summand(own.value, cells) if own.function == "sum" else cells
        is_sum = own.function == "sum" and own.fills_zero
        template = "{0:atom}.sum()" if is_sum else _REDUCTIONS[own.function]
        by = self.code(own.by) if own.by else ""
        code = filled(template, cells or "", by, string(own.separator))
        if own.hides_zero:
            code = Code(f"{code}.replace(0, None)")
        if own.function in COUNTS:
            return self.wide(code)
        return Code(f"{code}.fill_null(0)") if own.fills_zero and not is_sum else code

    def window(self, window: s.Window) -> Code:
        function, name, per, order = window.function, window.column or "", window.per, window.order
        match function:
            case "row_number":
                return over("pl.int_range(1, pl.len() + 1)", per, order)
            case "rank" | "dense_rank":
                return self.wide(over(_rank(order, function == "dense_rank"), per))
            case "lag" | "lead":
                return over(f"{col(name)}.shift({'-1' * (function == 'lead')})", per, order)
            case "running_sum":
                term = operand(name, function, self.schema)
                numbers = self.summand(term, self.code(term))
                return over(f"{numbers:atom}.cum_sum().forward_fill()", per, order)
        whole = measure(s.Aggregate("", function, window.column), self.schema)
        return over(self.reduced(whole), per)

    def is_among_best(self, top: s.Top) -> str:
        if not top.ties:
            place = over("pl.int_range(pl.len())", top.per, top.order)
            return f"{place} < {top.count}" if top.count > 1 else f"{place} == 0"
        if top.count > 1 or len(top.order) != 1:
            return f"{over(_rank(top.order, False), top.per):atom} <= {top.count}"
        own = self.code(column(top.order[0].column, self.schema))
        best = over(f"{own}.{'max' if top.order[0].descending else 'min'}()", top.per)
        return f"{own}.eq_missing({best})"


def sorting(order: Sequence[s.Key]) -> str:
    """The arguments of a stable sort."""
    flags = [key.descending for key in order]
    descending = f", descending={all(flags) or flags}" * any(flags)
    names = ", ".join(string(key.column) for key in order)
    return f"{names}{descending}, nulls_last=True, maintain_order=True"


def over(code: str, per: Sequence[str], order: Sequence[s.Key] = ()) -> Code:
    args = [one_or_list(per)] if per else []
    if order[1:]:  # With several keys, `over` doesn't keep the order of ties.
        args.append(f"order_by=pl.arg_sort_by({sorting(order)}).arg_sort()")
    elif order:
        descending = ", descending=True" * order[0].descending
        args.append(f"order_by={string(order[0].column)}{descending}, nulls_last=True")
    return Code(f"{code}.over({', '.join(args)})" if args else code)


def _rank(order: Sequence[s.Key], is_dense: bool) -> str:
    """Polars gives null no rank, where the engine ranks it last."""
    method = '"dense"' if is_dense else '"min"'
    if not order:
        return "pl.repeat(1, pl.len())"
    if order[1:]:
        ranks = (f'{_rank([key], False)}.alias("{n}")' for n, key in enumerate(order))
        return f"pl.struct({', '.join(ranks)}).rank({method})"
    own, descending = col(order[0].column), ", descending=True" * order[0].descending
    last = f"{own}.n_unique()" if is_dense else f"{own}.count() + 1"
    return f"{own}.rank({method}{descending}).fill_null({last})"
