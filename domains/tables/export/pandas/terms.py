"""Terms, aggregates and windows as pandas series, in its nullable types."""

from collections.abc import Iterable, Sequence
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
from synthmill.domains.tables.export.terms import COUNTS, Measure, Term, measure, operand
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import NUMERAL
from synthmill.domains.tables.operators.functions import COMPARISONS
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import raw_string, string

TYPES = {"integer": '"Int64"', "number": '"Float64"', "text": '"string"', "boolean": '"boolean"'}
_TEMPLATES = {
    **ARITHMETIC,
    "/": "{0:product} / {1:atom}.replace(0, pd.NA)",
    "integer_text": '{0:atom}.astype("string")',
    "number_text": '{0:atom}.astype("string").str.removesuffix(".0")',
    "as_integer": '{0:atom}.astype("Int64")',
    "as_day": 'pd.to_datetime({0:atom}.str[:10], format="%Y-%m-%d")',
    "number": '{0:atom}.str.strip(" ").astype("Float64")',
    **{name: f'{{0}}.dt.{name}.astype("Int64")' for name in ("year", "quarter", "month", "day")},
    "year_month": '{0}.dt.strftime("%Y-%m").astype("string")',
    "date_of": '{0}.dt.strftime("%Y-%m-%d").astype("string")',
    "days_between": '({1} - {0}).dt.days.astype("Int64")',
    "lower": "{0:atom}.str.lower()",
    "trim": '{0:atom}.str.strip(" ").replace("", pd.NA)',
    "replace": '{0:atom}.str.replace({1}, {2}).replace("", pd.NA)',
    "is_null": "{0:atom}.isna()",
    "not_null": "{0:atom}.notna()",
    "is_number": "{0:atom}.str.fullmatch(NUMERAL, na=False)",
    "contains": "{0:atom}.str.contains({1}, regex=False)",
    "starts_with": "{0:atom}.str.startswith({1})",
}
_METHODS = {"count_distinct": "nunique"}
_HELPERS = {
    "NUMERAL": f"NUMERAL = {raw_string(f'(?:{NUMERAL})')}",
    "rounded": '''
def rounded(numbers: pd.Series, places: int) -> pd.Series:
    """Rounds halves away from zero, also where a float falls just short of one."""
    size = (numbers.abs() * 10.0**places + 0.5 + 1e-9) // 1 / 10.0**places
    return size.where(numbers >= 0, 0 - size)
''',
    "united": '''
def united(separator: str, texts: pd.Series, *others: pd.Series) -> pd.Series:
    """Joins each row's texts, but for those that are missing."""
    for other in others:
        texts = (texts + separator + other).fillna(texts).fillna(other)
    return texts
''',
    "at_best": '''
def at_best(cells: pd.Series, by: pd.Series, ascending: bool) -> object:
    """The cell in the first of the rows where `by` is least, or greatest."""
    known = by.loc[cells.index].dropna().sort_values(ascending=ascending, kind="stable")
    return cells.loc[known.index[0]] if len(known) else None
''',
}


def sorting(order: Sequence[s.Key]) -> str:
    """The arguments of a stable sort."""
    keys = {key.column: not key.descending for key in reversed(order)}
    names = [*dict.fromkeys(key.column for key in order)]
    flags = [keys[name] for name in names]
    ascending = f", ascending={any(flags) and flags}" * (not all(flags))
    return f'{one_or_list(names)}{ascending}, kind="stable"'


def groupby(keys: str) -> str:
    return f".groupby({keys}, sort=False, dropna=False)"


def _compares_texts(test: Term) -> bool:
    """Such a test may have Arrow's type, which can't be combined with pandas' own."""
    if test.function in ("and", "or", "not"):
        return all(map(_compares_texts, test.args))
    return test.function in COMPARISONS and test.args[0].type == "text"


class PandasTerms(Chain):
    helpers: ClassVar = _HELPERS
    _negations = 0  # Under a negation it matters whether a test is false or missing.

    def series(self, name: str) -> Code:
        return Code(f"{self.variable}[{string(name)}]")

    def spread(self, scalar: str, type: str) -> Code:
        return Code(f"pd.Series({scalar}, index={self.variable}.index, dtype={TYPES[type]})")

    def code(self, term: Term) -> Code:
        if term.function == "column":
            return self.series(term.value)
        if term.is_literal:
            bare = "pd.NA" if term.value is None else constant(term.value)
            return Constant(bare, self.spread(bare, term.type))
        if term.function == "formula":
            from synthmill.domains.tables.export.formulas import for_pandas

            return for_pandas(term, self)
        if term.function == "not":
            self._negations += 1
            test = self.code(term.args[0])
            self._negations -= 1
            return filled("~{0:atom}", test)
        return self._function(term, [self.code(arg) for arg in term.args])

    def _function(self, term: Term, args: Sequence[Code]) -> Code:
        first, *rest = args
        settings = [arg.value for arg in term.args[1:]]
        match term.function:
            case "and" | "or" as name:
                tests = [
                    filled('{0:atom}.astype("boolean")', code)
                    if arg.is_literal or (_compares_texts(arg) and not _compares_texts(term))
                    else code
                    for arg, code in zip(term.args, args, strict=True)
                ]
                return chained(symbol := "&" if name == "and" else "|", symbol, tests)
            case "/" if term.args[1].is_literal:
                return filled("{0:product} / {1}", *args)
            case "round":
                return Code(f"{self.helper('rounded')}({first}, {rest[0]})")
            case "sum_of" | "mean_of" | "min_of" | "max_of" as name:
                cells = f"pd.concat([{', '.join(f'{arg:column}' for arg in args)}], axis=1)"
                if all(arg.function == "column" for arg in term.args):
                    cells = f"{self.variable}[{listed(arg.value for arg in term.args)}]"
                return Code(f"{cells}.{name[:-3]}(axis=1{', min_count=1' * (name == 'sum_of')})")
            case "date":
                written = "%Y-%m-%d" + " %H:%M:%S" * ("%M" in settings[0])
                moment = f"pd.to_datetime({first}, format={rest[0]})"
                return Code(f'{moment}.dt.strftime("{written}").astype("string")')
            case "part":
                parts = f"{first:atom}.str.split({rest[0]}, regex=False)"
                own = f'{parts}.str[{settings[1] - (settings[1] > 0)}].astype("string")'
                return Code(f'{own}.str.strip(" ").replace("", pd.NA)')
            case "unite":
                parts = ", ".join(f"{arg:column}" for arg in rest)
                return Code(f"{self.helper('united')}({first}, {parts})")
            case "coalesce":
                others = "".join(f".fillna({arg})" for arg in rest)
                return Code(self.roomy(term.args[0], term.type) + others)
            case "if":
                other = f", {rest[1]}" * (rest[1] != "pd.NA")
                return Code(f"{self.roomy(term.args[1], term.type)}.where({first:column}{other})")
            case "lookup":
                return Code(f'{first:atom}.map({texts(term.value)}).astype("string")')
            case "in":
                own = f"{first:atom}.isin({listed(settings)})"
                exact = f'{own}.astype("boolean").mask({first:atom}.isna())'
                return Code(exact if self._negations else own)
            case "is_number":
                self.helper("NUMERAL")
            case name if name not in _TEMPLATES:
                raise CannotExport(f"it lacks the function {name}")
        return filled(_TEMPLATES[term.function], *args)

    def roomy(self, term: Term, type: str) -> str:
        """A column that can take any value of this type. pandas may have made floats integers."""
        if term.is_literal:
            return self.spread(self.code(term), type)
        return f"{self.code(term):atom}" + '.astype("Float64")' * (type == "number")

    def reduced(self, own: Measure, cells: str, is_grouped: bool) -> str:
        """`cells` is the measure's series, or its groups."""
        each, function = "cells" if is_grouped else cells, own.function
        if own.by:
            by = f"{self.code(own.by)}, ascending={function == 'min_by'}"
            custom = f"{self.helper('at_best')}({each}, {by})"
        elif function == "join":
            custom = f"{each}.str.cat(sep={string(own.separator)}) or None"
        elif function in ("first", "last") and not is_grouped:
            custom = f"next(iter({each}.dropna(){'[::-1]' * (function == 'last')}), None)"
        else:
            if function == "size" and not is_grouped:
                return f"len({cells})"
            is_null_if_none = function == "sum" and not own.fills_zero
            return f"{cells}.{_METHODS.get(function, function)}({'min_count=1' * is_null_if_none})"
        grouped = f"{cells}.agg(lambda cells: {custom}).astype({TYPES[own.type]})"
        return grouped if is_grouped else custom

    def grouped(self, term: Term, per: Sequence[str], groups: str, table: str = "") -> str:
        """The groups of a term's values. `groups` are those of the whole table."""
        if term.function == "column":
            return f"{groups}[{string(term.value)}]"
        return f"{self.code(term):atom}{groupby(self._keys(per, table))}"

    def _keys(self, names: Iterable[str], table: str = "") -> str:
        own = (f"{table or self.variable}[{string(name)}]" for name in dict.fromkeys(names))
        return f"[{', '.join(own)}]"

    def window(self, window: s.Window) -> str:
        function, per = window.function, window.per
        if function in ("row_number", "rank", "dense_rank"):
            return self.rank(function, per, window.order)
        if function in ("lag", "lead", "running_sum"):
            term = operand(window.column or "", function, self.schema)
            cells, keys = f"{self.code(term):atom}", groupby(self._keys(per)) * bool(per)
            cells += f".loc[{self._ordered(window.order)}.index]" * bool(window.order)
            shift = f".shift({'-1' * (function == 'lead')})"
            return (
                cells + keys + (f".cumsum(){keys}.ffill()" if function == "running_sum" else shift)
            )
        own = measure(s.Aggregate("", function, window.column), self.schema)
        if not per:
            cells = f"{self.code(own.value):atom}" if own.value else self.variable
            return self.spread(self.reduced(own, cells, False), own.type)
        groups = self.variable + groupby(one_or_list(per))
        cells = self.grouped(own.value, per, groups) if own.value else groups
        how = string(_METHODS.get(own.function, own.function)) + ", min_count=1" * (
            function == "sum"
        )
        how = "lambda cells: cells.str.cat() or None" if function == "join" else how
        is_loose = own.function in (*COUNTS, "join")
        return f"{cells}.transform({how})" + f".astype({TYPES[own.type]})" * is_loose

    def _ordered(self, order: Sequence[s.Key]) -> str:
        return self.variable + (f".sort_values({sorting(order)})" if order else "")

    def rank(self, function: str, per: Sequence[str], order: Sequence[s.Key]) -> str:
        if len(order) == 1 and self.schema[order[0].column] != "text":
            method = {"row_number": "first", "rank": "min", "dense_rank": "dense"}[function]
            groups = self.variable + (groupby(one_or_list(per)) if per else "")
            how = f'method="{method}"' + ", ascending=False" * order[0].descending
            cells = f"{groups}[{string(order[0].column)}]"
            return f'{cells}.rank({how}, na_option="bottom").astype("Int64")'
        keys = [*dict.fromkeys([*per, *(key.column for key in order)])]
        if not order and function != "row_number":
            return self.spread("1", "integer")
        table = self.script.let("ordered", self._ordered(order)) if order else self.variable
        groups = groupby(self._keys(per, table)) * bool(per)
        if function == "dense_rank":
            return f'(~{table}.duplicated({listed(keys)})){groups}.cumsum().astype("Int64")'
        places = f'pd.Series(1, index={table}.index, dtype="Int64"){groups}.cumsum()'
        if function == "row_number":
            return places
        places = self.script.let("places", places)
        return f'{places}{groupby(self._keys(keys, table))}.transform("min").sort_index()'
