"""The operations that pandas has for a whole column.

Every text has the dtype `string`, so that a missing cell stays missing.
pandas 3 runs some string methods in Arrow and the rest in Python, and pandas 2 all in Python.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import reduce

from synthmill.domains.text.export.frames import Steps
from synthmill.domains.text.export.python import expressions
from synthmill.domains.text.export.python.naming import Scope
from synthmill.domains.text.export.python.syntax import Code, constant, index, literal
from synthmill.domains.text.export.target import Source, source_for
from synthmill.domains.text.lowering import regexes
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.operations import EMPTY, NULL, may_be_null, unguarded, when
from synthmill.domains.text.lowering.regexes import Named
from synthmill.domains.text.lowering.state import Dialect, Feature
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import raw_string, string
from synthmill.search.program.expression import Call, Const, Expr, Input, walk, with_parts
from synthmill.search.program.program import Program

# Neither has UNICODE_CASE, because Arrow maps case letter by letter.
_IN_ARROW = Dialect(Feature.USUAL | Feature.PARTIAL_DATES | Feature.TITLE | Feature.CAPITALIZE)
_IN_PYTHON = Dialect(_IN_ARROW.features | Feature.LOOKAROUND | Feature.UNICODE_CLASSES)
_AS_TEXT = '.astype("string")'
# The first argument is a column, and any other is a constant.
_METHODS = {
    "replace": "{0:atom}.str.replace({1}, {2})",
    "lower": "{0:atom}.str.lower()",
    "upper": "{0:atom}.str.upper()",
    "title": "{0:atom}.str.title()",
    "capitalize": "{0:atom}.str.capitalize()",
    "trim": "{0:atom}.str.strip()",
    "trim_end": "{0:atom}.str.rstrip({1})",
    "squeeze": '{0:atom}.str.split().str.join(" ")' + _AS_TEXT,
    "pad": "{0:atom}.str.rjust({1}, {2})",
    "pad_end": "{0:atom}.str.ljust({1}, {2})",
    "backwards": "{0:atom}.str[::-1]",
    "normalize": "{0:atom}.str.normalize({1})",
    "length": "{0:atom}.str.len()",
    "size": '{0:atom}.str.len().astype("Int64")',
    "join": "{0:atom}.str.join({1})" + _AS_TEXT,
    "contains": "{0:atom}.str.contains({1}, regex=False)",
    "starts_with": "{0:atom}.str.startswith({1})",
    "ends_with": "{0:atom}.str.endswith({1})",
    "not_null": "{0:atom}.notna()",
    "last_century": "{0}.mask({0}.dt.year > 2049, {0} - pd.DateOffset(years=100))",
}
_COMPARISONS = {"equals": ("==", "!="), "at_least": (">=", "<"), "at_most": ("<=", ">")}
_FREQUENCIES = {"D": 86400, "h": 3600, "min": 60, "s": 1}
_PERIODS = {1: "M", 3: "Q", 12: "Y"}
_WEEK = 604800
# What Arrow's regular expressions lack, and what a lowering for them avoids or guards.
_NOT_IN_ARROW = re.compile(r"\\[uUZ]|\d{4}\}")
_OTHER_IN_ARROW = re.compile(r"\\[dDsSwWbB]|\(\?<?[=!]")
# These are several times as quick as strftime.
_DATE_FIELDS = {
    "%A": "day_name()",
    "%a": "day_name().str[:3]",
    "%B": "month_name()",
    "%b": "month_name().str[:3]",
    "%Y": "year",
    "%q": "quarter",
    "%-m": "month",
    "%-d": "day",
    "%-H": "hour",
}
_PADDED = "[ymdjVHIMSf]"  # These fields of a date may start with a zero.
_GROUP = re.compile(rf"{regexes.ATOM.pattern}|(\()(?!\?)")


def column(name: str) -> str:
    return f"frame[{string(name)}]{_AS_TEXT}"


def cells(name: str) -> str:
    return f'{column(name)}.fillna("")'


def _pattern(pattern: str) -> str:
    return raw_string(regexes.respelled(pattern, r"\Z"))


def _without_groups(pattern: str) -> str:
    return _GROUP.sub(lambda found: "(?:" if found[1] else found[0], pattern)


def _count_groups(pattern: str) -> int:
    return _GROUP.findall(pattern).count("(")


def _split(text: Code, separator: str) -> str:
    return f"{text:atom}.str.split({string(separator)}{', regex=False' * (len(separator) > 1)})"


def _find_all(text: Code, pattern: str) -> str:
    method = "split()" if pattern == r"\S+" else f"findall({_pattern(pattern)})"
    return f"{text:atom}.str.{method}"


def _extract(text: Code, pattern: str, group: int, _: bool) -> str:
    if not group:
        bare = _without_groups(pattern.removeprefix("(?s)"))
        pattern = "(?s)" * pattern.startswith("(?s)") + f"({bare})"
    return f"{text:atom}.str.extract({_pattern(pattern)}, expand=False)"


def _sliced(whole: Code, start: int, stop: int | None) -> str:
    return expressions.WITH_CONSTANTS["slice"](Code(f"{whole:atom}.str"), start, stop)


def _add_time(date: Code, count: int, unit: str) -> str:
    if unit == "second":
        length = expressions.length_of(abs(count)).replace("timedelta", "pd.Timedelta")
    else:
        length = f"pd.{'DateOffset' if unit == 'month' else 'Timedelta'}({unit}s={abs(count)})"
    return f"{date:sum} {'+' if count > 0 else '-'} {length}"


def _floor_time(date: Code, seconds: int) -> str:
    if seconds == _WEEK:
        return f'{date:atom}.dt.to_period("W").dt.start_time'
    unit = next(unit for unit, size in _FREQUENCIES.items() if seconds % size == 0)
    count = seconds // _FREQUENCIES[unit]
    return f'{date:atom}.dt.floor("{count if count > 1 else ""}{unit}")'


def _floor_month(date: Code, months: int) -> str:
    return f'{date:atom}.dt.to_period("{_PERIODS[months]}").dt.start_time'


def _format_date(date: Code, format: str) -> str:
    if field := _DATE_FIELDS.get(format):
        return f"{date:atom}.dt.{field}" + '.astype("Int64")' * field.isalpha() + _AS_TEXT
    # Not every system's strftime has `%-d`, so a zero is taken off after each mark that tells it.
    bare, padded = (set(re.findall(f"(?<=(.))%{own}", f"^{format}")) for own in ("-", _PADDED))
    if not re.search("%[qs]", format) and not any(c.isalpha() or c in padded for c in bare):
        strips = (
            '.str.removeprefix("0")' if mark == "^" else f'.str.replace("{mark}0", "{mark}")'
            for mark in sorted(bare, reverse=True)
        )
        usual = string(format.replace("%-", "%"))
        return f"{date:atom}.dt.strftime({usual}){_AS_TEXT}{''.join(strips)}"
    written = expressions.WITH_CONSTANTS["format_date"](Code("d"), format)
    return f'{date:atom}.map(lambda d: {written}, na_action="ignore"){_AS_TEXT}'


# These take their first argument's code, and the values of the rest.
_WITH_CONSTANTS: dict[str, Callable[..., str]] = {
    "slice": _sliced,
    "sublist": _sliced,
    "count": lambda text, part: f"{text:atom}.str.count({raw_string(re.escape(part))})",
    "split": _split,
    "find_all": _find_all,
    "item": lambda items, n: f"{items:atom}.str[{index(n)}]{_AS_TEXT}",
    "extract": _extract,
    "groups": lambda text, pattern: f"{text:atom}.str.extract({_pattern(pattern)})",
    "group": lambda groups, n: f"{groups:atom}[{n - 1}]",
    "parse_date": lambda text, format: (
        f'pd.to_datetime({text}, format={string(format)}, errors="coerce")'
    ),
    "add_time": _add_time,
    "floor_time": _floor_time,
    "floor_month": _floor_month,
    "format_date": _format_date,
}


def source(program: Program, facts: Collection[Fact]) -> Source:
    """The program lowered for pandas, with a guard if Arrow would read a pattern otherwise."""
    value, note = source_for(program, _IN_PYTHON, facts)
    patterns = (literal(call.args[1]) for call in _calls(value, "matches", "replace_pattern"))
    if any(map(_OTHER_IN_ARROW.search, patterns)):
        value, note = source_for(program, _IN_ARROW, facts)
    return Source(_prepared(value), note)


def _calls(value: Expr, *names: str) -> set[Call]:
    return {part for part in walk(value) if isinstance(part, Call) and part.operator in names}


def _prepared(expr: Expr) -> Expr:
    """The same value in pandas' own steps. Calls that split or match one text then share that."""
    if len(layouts := _layouts(expr)) > 1:
        return reduce(lambda a, b: Call("coalesce", (a, b)), map(_prepared, layouts))
    match expr := with_parts(expr, _prepared):
        case Call("when", (test, value)) if _is_null_with_its_date(value):
            return _with_guarded_dates(value, test)
        case Call("when" | "if" as name, (test, then, *rest)):
            return Call(name, (test, _with_guarded_dates(then, test), *rest))
        case Call("cover", (text, filler)):
            return Call("replace_pattern", (text, Const("(?s)."), filler))
        case Call("nonempty", (text,)):
            return Call("when", (Call("not", (Call("equals", (text, EMPTY)),)), text))
        case Call("field", (text, separator, n)):
            return Call("item", (Call("split", (text, separator)), n))
        case Call("word", (text, n)):
            return Call("item", (Call("find_all", (text, Const(r"\S+"))), n))
        case Call("extract", (text, Const(pattern), Const(n), _)) if n:
            if _count_groups(pattern) > 1:
                return Call("group", (Call("groups", (text, Const(pattern))), Const(n)))
    return expr


def _layouts(expr: Expr) -> list[Expr]:
    """The guarded date for each layout, if it is a choice among those. One fills another's gaps."""
    match expr:
        case Call("if", (Call("matches", (text, Const(Named()))) as test, date, rest)):
            others = _layouts(rest)
            if all(_is_read_from(text, each) for each in (date, *others)):
                return [when(test, date), *others]
    return [expr]


def _is_read_from(text: Expr, date: Expr) -> bool:
    match unguarded(date)[1]:
        case Call("last_century", (inner,)):
            return _is_read_from(text, inner)
        case Call("parse_date", (source, _)):
            return text in walk(source)
    return False


def _with_guarded_dates(expr: Expr, test: Expr) -> Expr:
    """Each step runs on every row, and arithmetic on a date such as 9999-12-31 would fail."""
    match expr:
        case Call("parse_date", (text, format)):
            return Call("parse_date", (when(test, text), format))
    return with_parts(expr, lambda part: _with_guarded_dates(part, test))


def _is_null_with_its_date(expr: Expr) -> bool:
    match expr:
        case Call(name, args) if name == "concat" or name in _WITH_CONSTANTS:
            return name == "parse_date" or any(map(_is_null_with_its_date, args))
        case Call("last_century", (date,)):
            return _is_null_with_its_date(date)
    return False


def reads_years(value: Expr) -> bool:
    """Whether it parses a year of four digits, which may lie outside the range of pandas 2."""
    return any(re.search("%[YG]", literal(call.args[1])) for call in _calls(value, "parse_date"))


class SeriesSteps(Steps):
    """It raises CannotExport where a function for one row is needed, or is quicker."""

    def __init__(self, columns: Sequence[str], value: Expr, scope: Scope | None = None) -> None:
        super().__init__(columns, value, scope)
        written = Counter(call.args[0] for call in _calls(value, "format_date"))
        if max(written.values(), default=0) > 1:  # Each piece would be a loop in Python.
            raise CannotExport("it writes a date in several pieces")
        for call in _calls(value, *_WITH_CONSTANTS, "at_least", "at_most"):
            if _calls(call.args[0], "timestamp"):
                raise CannotExport("a constant date is no column")
        if any("\0" in str(part.value) for part in walk(value) if isinstance(part, Const)):
            raise CannotExport("NumPy drops a NUL from the end of a text")

    def _code(self, expr: Expr) -> str:
        match expr:
            case Const(str()) | Call("null"):
                return f'pd.Series({self._operand(expr)}, index=frame.index, dtype="string")'
            case Call("timestamp", (Const(iso),)):
                return f"pd.Timestamp({string(iso)})"
            case Call("format_number", (Call("as_number", (count, _)), Const(0), Const(False))):
                return f"{self.expression(count):atom}{_AS_TEXT}"
            case Input(place):
                return column(self._columns[place])
            case Call("cell", (Input(place),)):
                return cells(self._columns[place])
            case Call("concat", pieces) if not all(isinstance(piece, Const) for piece in pieces):
                self._shared.update(each for each in pieces if _calls(each, "format_date"))
                return " + ".join(f"{self._operand(piece):sum}" for piece in pieces)
            case Call("equals" | "at_least" | "at_most"):
                return self._comparison(expr, is_negated=False)
            case Call("not", (Call("equals" | "at_least" | "at_most") as test,)):
                return self._comparison(test, is_negated=True)
            case Call("not", (Call("and" | "or", tests) as test,)) if any(map(may_be_null, tests)):
                return f"~{self.expression(test):atom}.fillna(False)"
            case Call("not", (test,)):
                return f"~{self.expression(test):atom}"
            case Call("and" | "or" as name, tests) if tests:
                sign = " & " if name == "and" else " | "
                return sign.join(map(self._logical_operand, tests))
            case Call("when", (Call("and", tests), value)):
                masks = [f".where({self.expression(test)})" for test in tests]
                return f"{self.expression(value):atom}{''.join(masks)}"
            case Call("when" | "if", (test, then, *rest)):
                return self._choice(test, then, *rest)
            case Call("coalesce", (first, Call("parse_date") as second)):
                self._shared.add(first)
                return f"{self.expression(first)}.fillna({self.expression(second, is_last=True)})"
            case Call("coalesce", (first, *rest)):
                first_code = self.expression(first)
                return f"{first_code:atom}" + "".join(f".fillna({self._operand(e)})" for e in rest)
            case Call("lookup", (key, default, *pairs)) if _are_texts(pairs):
                table = self._table(zip(pairs[::2], pairs[1::2], strict=True))
                found = f"{self.expression(key):atom}.map({table}){_AS_TEXT}"
                return found if default == NULL else f"{found}.fillna({self._operand(default)})"
            case Call(_, (_, *rest)) if all(isinstance(arg, Const) for arg in rest):
                return self._method(expr)
        raise CannotExport("it has no function for an operation")

    def _method(self, call: Call) -> str:
        name, values = call.operator, list(map(literal, call.args[1:]))
        if name == "last_century":
            self._shared.add(call.args[0])
        first = self.expression(call.args[0])
        if name in _METHODS:
            return _METHODS[name].format(first, *map(constant, values))
        if name in _WITH_CONSTANTS:
            return _WITH_CONSTANTS[name](first, *values)
        if name == "matches":  # pandas warns of groups that aren't used.
            inner = regexes.whole(pattern := _without_groups(values[0]))
            method, pattern = ("contains", pattern) if inner is None else ("fullmatch", inner)
            return f"{first:atom}.str.{method}({_pattern(pattern)}{_flags(pattern)})"
        if name in ("replace_pattern", "replace_between"):
            pattern, new = values[0], string(values[1].replace("\\", "\\\\"))
            new = new if name == "replace_pattern" else raw_string(rf"\1{values[1]}\2")
            flags = _flags(pattern)
            return f"{first:atom}.str.replace({_pattern(pattern)}, {new}, regex=True{flags})"
        raise CannotExport(f"it has no function for `{name}`")

    def _operand(self, expr: Expr) -> Code:
        return Code("pd.NA") if expr == NULL else super()._operand(expr)

    def _logical_operand(self, test: Expr) -> str:
        """Comparing texts gives Arrow's booleans, which pandas 3 can't combine with its own."""
        match test:
            case Call("equals") | Call("not", (Call("equals"),)):
                return f'{self.expression(test):atom}.astype("boolean")'
        return f"{self.expression(test):sum}"

    def _comparison(self, test: Call, is_negated: bool) -> str:
        (a, b), sign = test.args, _COMPARISONS[test.operator][is_negated]
        return f"{self.expression(a):sum} {sign} {self._operand(b):sum}"

    def _choice(self, test: Expr, then: Expr, otherwise: Expr = NULL) -> str:
        condition = self.expression(test)
        if isinstance(then, Const) and not isinstance(otherwise, Const) and otherwise != NULL:
            return f"{self.expression(otherwise):atom}.mask({condition}, {self._operand(then)})"
        kept = self.expression(then)
        rest = "" if otherwise == NULL else f", {self._operand(otherwise)}"
        return f"{kept:atom}.where({condition}{rest})"


def _are_texts(exprs: Sequence[Expr]) -> bool:
    return all(isinstance(expr, Const) and isinstance(expr.value, str) for expr in exprs)


def _flags(pattern: str) -> str:
    """Any flag makes pandas use Python's regular expressions, whatever holds the column."""
    return ", flags=re.UNICODE" if _NOT_IN_ARROW.search(regexes.respelled(pattern, r"\Z")) else ""
