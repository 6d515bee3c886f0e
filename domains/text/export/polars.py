"""A lowered program as a Polars expression. `apply` runs this very code."""

from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from typing import Any

from synthmill.domains.text.export.frames import Steps, frame_function, frame_recipe
from synthmill.domains.text.export.python import loaded
from synthmill.domains.text.export.python.expressions import timestamp
from synthmill.domains.text.export.python.naming import Scope
from synthmill.domains.text.export.python.syntax import (
    Code,
    constant,
    index,
    literal,
    module,
)
from synthmill.domains.text.export.target import (
    Job,
    Outputs,
    Target,
    one_by_one,
    output_name,
    output_names,
    source_for,
)
from synthmill.domains.text.lowering import regexes
from synthmill.domains.text.lowering.digits import TooManyDigits, most_digits
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.operations import MOST_STEPS, NULL, may_be_null
from synthmill.domains.text.lowering.state import Dialect, Feature
from synthmill.domains.text.operators.numbers.arithmetic import QUOTIENT_PLACES
from synthmill.domains.text.recipes import Recipe
from synthmill.search.core.domain import CannotExport
from synthmill.search.export.python import FUNCTION, formatted, raw_string, string
from synthmill.search.program.expression import (
    Call,
    Const,
    Expr,
    Input,
    Lambda,
    Var,
    free_variables,
    inputs_of,
)
from synthmill.search.program.program import Program

DIALECT = Dialect(
    Feature.USUAL
    | Feature.PROPERTIES
    | Feature.UNICODE_CLASSES
    | Feature.UNICODE_CASE
    | Feature.TITLE
)
# The first argument is an expression. Any other may be a bare constant.
_TEMPLATES = {
    "cell": '{0}.fill_null("")',
    "substring": "{0:atom}.str.slice({1}, ({2:sum}.cast(pl.Int64) - {1:product}).clip(0))",
    "replace": "{0:atom}.str.replace_all({1}, {2}, literal=True)",
    "translate": "{0:atom}.str.replace_many(list({1}), list({2}))",
    "lower": "{0:atom}.str.to_lowercase()",
    "upper": "{0:atom}.str.to_uppercase()",
    "title": "{0:atom}.str.to_titlecase()",
    "trim": "{0:atom}.str.strip_chars()",
    "trim_end": "{0:atom}.str.strip_chars_end({1})",
    "squeeze": r'{0:atom}.str.extract_all(r"\S+").list.join(" ")',
    "pad": "{0:atom}.str.pad_start({1}, {2})",
    "pad_end": "{0:atom}.str.pad_end({1}, {2})",
    "backwards": "{0:atom}.str.reverse()",
    "normalize": "{0:atom}.str.normalize({1})",
    "nonempty": '{0:atom}.replace("", None)',
    "length": "{0:atom}.str.len_chars()",
    "count": "{0:atom}.str.count_matches({1}, literal=True)",
    "split": "{0:atom}.str.split({1})",
    "reverse": "{0:atom}.list.reverse()",
    "unique": "{0:atom}.list.unique(maintain_order=True)",
    "size": "{0:atom}.list.len()",
    "contains": "{0:atom}.str.contains({1}, literal=True)",
    "starts_with": "{0:atom}.str.starts_with({1})",
    "ends_with": "{0:atom}.str.ends_with({1})",
    "equals": "{0:sum} == {1:sum}",
    "at_least": "{0:sum} >= {1:sum}",
    "at_most": "{0:sum} <= {1:sum}",
    "nonzero": "pl.when({0:sum} != 0).then({0})",
    "as_number": "{0:atom}.cast(pl.Decimal(38, 0))",
    "with_time": "{0:atom}.dt.combine({1:atom}.dt.time())",
    "days_between": "({1:atom}.dt.date() - {0:atom}.dt.date()).dt.total_days()",
    "seconds_between": "({1:sum} - {0:product}).dt.total_seconds()",
    "not": "~{0:atom}",
    "not_null": "{0:atom}.is_not_null()",
    "add": "{0:sum} + {1:product}",
    "subtract": "{0:sum} - {1:product}",
    "modulo": "{0:product} % {1:sign}",
    "abs": "{0:atom}.abs()",
    "round": '{0:atom}.round({1}, mode="half_away_from_zero")',
    "floor": "{0:atom}.floor()",
    "ceil": "{0:atom}.ceil()",
    "trunc": "{0:atom}.truncate()",
    "last_century": 'pl.when({0}.dt.year() > 2049).then({0}.dt.offset_by("-100y")).otherwise({0})',
}
_NEGATIONS = {"equals": "{0:sum} != {1:sum}", "at_least": "{0:sum} < {1:sum}"}
_NEGATIONS["at_most"] = "{0:sum} > {1:sum}"
_NUMBERS = {"%Y": "year()", "%m": "month()", "%d": "day()", "%u": "weekday()"}
_MOST_DIGITS = 38
_LONGEST_CASE = 56
_CHOICES = "when", "if"
_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}


def _duration(seconds: int) -> str:
    unit = next(unit for unit, size in _UNITS.items() if seconds % size == 0)
    return f'"{seconds // _UNITS[unit]}{unit}"'


def _slice(kind: str) -> Callable[[Code, int, int | None], str]:
    def sliced(whole: Code, start: int, stop: int | None) -> str:
        if start >= 0 and stop is not None and stop >= 0:
            own = f"slice({start}, {stop - start})" if start else f"head({stop})"
            return f"{whole:atom}.{kind}.{own}"
        if kind == "list" and stop is not None:  # A list has no `head` for all but its last items.
            return f"{whole:atom}.list.reverse().list.slice({-stop}).list.reverse()"
        rest = f".{kind}.{'slice' if start > 0 else 'tail'}({abs(start)})" * bool(start)
        return f"{whole:atom}{rest}" + f".str.head({stop})" * (stop is not None)

    return sliced


def _item(items: str, n: int) -> str:
    edge = {1: "first()", -1: "last()"}.get(n, f"get({index(n)}, null_on_oob=True)")
    return f"{Code(items):atom}.list.{edge}"


def _word(text: Code, n: int) -> str:
    if n == 1:
        return rf'{text:atom}.str.extract(r"\S+", 0)'
    if n == -1:
        return rf'{text:atom}.str.strip_chars_end().str.extract(r"\S+$", 0)'
    return _item(rf'{text:atom}.str.extract_all(r"\S+")', n)


def _scale(number: Expr) -> int:
    """How many decimals the type of a number has in Polars."""
    match number:
        case Const(value):
            return max(-int(Decimal(value).as_tuple().exponent), 0)
        case Call("parse_number", (_, _, Const(scale))):
            return int(scale)
        case Call("floor", (Call("divide", (dividend, divisor, _)),)):
            return max(_scale(dividend), _scale(divisor))
        case Call("multiply" | "divide", (a, b, Const(scale))):
            return max(_scale(a), _scale(b), int(scale))
        case Call("ratio", args):
            return max(QUOTIENT_PLACES, *map(_scale, args))
        case Call("round" | "nonzero" | "if" | "when" as name, args):
            return _scale(args[name in ("if", "when")])
        case Call("add" | "subtract" | "modulo" | "abs" | "floor" | "ceil" | "trunc", args):
            return max(map(_scale, args))
    return 0


def _grouped(text: Code) -> str:
    """Groups of digits are counted from the end, so the text is reversed for that."""
    return rf'{text:atom}.str.reverse().str.replace_all(r"(\d{{3}})\B", "$1,").str.reverse()'


def _add_time(date: Code, count: int, unit: str) -> str:
    length = (
        _duration(count) if unit == "second" else f'"{count}{"mo" if unit == "month" else "us"}"'
    )
    return f"{date:atom}.dt.offset_by({length})"


def _floor_time(date: Code, seconds: int) -> str:
    # Steps of several weeks would start on a Monday, and days count from 1970 as they should.
    step = (
        f'"{seconds // 86400}d"' if seconds > 604800 and not seconds % 86400 else _duration(seconds)
    )
    return f"{date:atom}.dt.truncate({step})"


def _to_zone(date: Code, old: str, new: str) -> str:
    """An hour that a change of clocks skips has the offset of the day before."""

    def zoned(naive: str) -> str:
        given = f'{string(old)}, ambiguous="earliest", non_existent="null"'
        return f"{naive}.dt.replace_time_zone({given})"

    start = f'{date:atom}.dt.replace_time_zone("UTC")'
    if old != "UTC":
        before = zoned(f'{date:atom}.dt.offset_by("-24h")')
        start = f'pl.coalesce({zoned(f"{date:atom}")}, {before}.dt.offset_by("24h"))'
    return f"{start}.dt.convert_time_zone({string(new)}).dt.replace_time_zone(None)"


def _date_number(date: Code, format: str) -> str:
    field = _NUMBERS.get(format, f"strftime({string(format)})")
    return f"{date:atom}.dt.{field}.cast(pl.Int32)"


def _parse_date(text: Code, format: str) -> str:
    return f"{text:atom}.str.to_datetime({string(format.replace('.%f', '%.f'))}, strict=False)"


# These take their first argument's code, and the values of the rest.
_WITH_CONSTANTS: dict[str, Callable[..., str]] = {
    "slice": _slice("str"),
    "sublist": _slice("list"),
    "word": _word,
    "item": _item,
    "extract": lambda text, pattern, group, _: (
        f"{text:atom}.str.extract({raw_string(pattern)}{f', {group}' * (group != 1)})"
    ),
    "replace_pattern": lambda text, pattern, new: (
        f"{text:atom}.str.replace_all({raw_string(pattern)}, {string(new.replace('$', '$$'))})"
    ),
    "find_all": lambda text, pattern: f"{text:atom}.str.extract_all({raw_string(pattern)})",
    "matches": lambda text, pattern: f"{text:atom}.str.contains({raw_string(pattern)})",
    "parse_number": lambda text, whole, scale: (
        f"{text:atom}.cast(pl.Decimal({whole + scale}, {scale}), strict=False)"
    ),
    "parse_date": _parse_date,
    "format_date": lambda date, format: (
        f"{date:atom}.dt.strftime({string(format.replace('%f', '%6f'))})"
    ),
    "add_time": _add_time,
    "to_zone": _to_zone,
    "date_number": _date_number,
    "floor_time": _floor_time,
    "floor_month": lambda date, months: f'{date:atom}.dt.truncate("{months}mo")',
}


class PolarsSteps(Steps):
    def __init__(self, columns: Sequence[str], value: Expr, scope: Scope | None = None) -> None:
        super().__init__(columns, value, scope)
        if most_digits(value) > _MOST_DIGITS:
            raise TooManyDigits(_MOST_DIGITS)

    def expression(self, expr: Expr, is_last: bool = False) -> Code:
        if isinstance(expr, Const):
            return Code(f"pl.lit({constant(expr.value)})")
        if isinstance(expr, Var):
            return Code("pl.element()")
        return super().expression(expr, is_last)

    def _code(self, expr: Expr) -> str:
        match expr:
            case Input(place):
                return _column(self._columns[place])
            case Call("cell", (Input(place),)):
                return _TEMPLATES["cell"].format(_column(self._columns[place]))
            case Call("null"):
                return "pl.lit(None, pl.String)"
            case Call("not", (Call(name, (a, b)),)) if name in _NEGATIONS:
                return _NEGATIONS[name].format(self.expression(a), self._operand(b))
            case Call("replace", (text, old, new)) if not isinstance(old, Const):
                # `replace_all` fails where the text to look for is null.
                return self._code(Call("join", (Call("split", (text, old)), new)))
            case Call("cover", (text, filler)):
                return self._code(Call("replace_pattern", (text, Const("(?s)."), filler)))
            case Call("join_filled", (separator, *cells)):
                filled = ", ".join(self.expression(Call("nonempty", (cell,))) for cell in cells)
                given = f"separator={self._operand(separator)}, ignore_nulls=True"
                return f"pl.concat_str({filled}, {given})"
            case Call("timestamp", (Const(iso),)):
                return f"pl.{timestamp(iso)}"
            case Call("shift", (date, count, Const(unit))):
                return self._shift(date, count, unit)
            case Call("ratio", (a, b)):
                if _scale(expr) > QUOTIENT_PLACES:
                    raise CannotExport(f"`divide` has numbers of over {QUOTIENT_PLACES} decimals")
                return f"{self._cast(a, QUOTIENT_PLACES):product} / {self.expression(b):sign}"
            case Call("format_number", (Call("as_number", (count, _)), Const(0), Const(False))):
                return f"{self.expression(count):atom}.cast(pl.String)"
            case Call("last_century" | "substring" | "nonzero" as name, args):
                self._shared.update(args)
                return _TEMPLATES[name].format(*map(self.expression, args))
            case Call("floor", (Call("divide", (dividend, divisor, _)),)):
                return f"{self.expression(dividend):product} // {self._operand(divisor):sign}"
            case Call(name, (first, *rest)) if name in _TEMPLATES:
                return _TEMPLATES[name].format(self.expression(first), *map(self._operand, rest))
            case Call(name, (first, *rest)) if name in _WITH_CONSTANTS:
                return _WITH_CONSTANTS[name](self.expression(first), *map(literal, rest))
            case Call("multiply" | "divide" as name, (a, b, Const(scale))):
                # The result of an operator has only as many decimals as one of its operands.
                has_scale = max(_scale(a), _scale(b)) >= scale
                left = self.expression(a) if has_scale else self._cast(a, scale)
                return (
                    f"{left:product} {'*' if name == 'multiply' else '/'} {self._operand(b):sign}"
                )
            case Call("from_unix", (seconds,)):
                is_whole, code = not _scale(seconds), self.expression(seconds)
                ticks = code if is_whole else Code(f"{code:product} * 10**6")
                unit = string("s" if is_whole else "us")
                return f"pl.from_epoch({ticks:atom}.cast(pl.Int64, strict=False), {unit})"
            case Call("format_number", (number, Const(places), Const(is_grouped))):
                return self._format_number(number, places, is_grouped)
            case Call("field", (text, separator, Const(n))):
                return _item(self.expression(Call("split", (text, separator))), n)
            case Call("join", (items, separator)):
                strict = ", ignore_nulls=False" * may_be_null(items)
                return (
                    f"{self.expression(items):atom}.list.join({self._operand(separator)}{strict})"
                )
            case Call("map" | "filter" as name, (items, Lambda((item,), body))):
                if inputs_of(body) or free_variables(body) - {item}:
                    raise CannotExport("the body of a loop can read nothing there but its item")
                method = "eval" if name == "map" else "filter"
                return f"{self.expression(items):atom}.list.{method}({self._per_item(body)})"
            case Call("concat", pieces):
                return self._concat(pieces)
            case Call("and" | "or" as name, tests):
                return f" {'&' if name == 'and' else '|'} ".join(
                    f"{self.expression(test):sum}" for test in tests
                )
            case Call("coalesce", values):
                return f"pl.coalesce({', '.join(map(self.expression, values))})"
            case Call("when" | "if"):
                return f"pl{self._cases(expr)}"
            case Call("lookup", (key, default, *pairs)):
                return self._lookup(key, default, list(zip(pairs[::2], pairs[1::2], strict=True)))
        assert isinstance(expr, Call)
        raise CannotExport(f"it has no function for `{expr.operator}`")

    def _shift(self, date: Expr, count: Expr, unit: str) -> str:
        start = self.expression(date)
        # Polars also computes the rows that a guard keeps out, and fails on a date out of range.
        limit = f"{MOST_STEPS[unit]:_}"
        steps = (
            f"{self.expression(count):atom}.cast(pl.Int64, strict=False).clip(-{limit}, {limit})"
        )
        if unit == "month":
            return f'{start:atom}.dt.offset_by(pl.format("{{}}mo", {steps}))'
        return f"{start:sum} + pl.duration({unit}s={steps})"

    def _cast(self, number: Expr, scale: int) -> Code:
        match number:
            case Call("as_number", (count, _)) if scale:
                number = count
        code = self.expression(number)
        return Code(
            code if _scale(number) == scale else f"{code:atom}.cast(pl.Decimal(38, {scale}))"
        )

    def _format_number(self, number: Expr, places: int, is_grouped: bool) -> str:
        plain = Call("format_number", (number, Const(places), Const(False)))
        if not is_grouped:
            return f"{self._cast(number, places):atom}.cast(pl.String)"
        if places <= 3:
            return _grouped(self.expression(plain))
        self._shared.add(plain)
        text = self.expression(plain)
        return (
            f"{_grouped(Code(f'{text}.str.head({-places - 1})'))} + {text}.str.tail({places + 1})"
        )

    def _per_item(self, body: Expr) -> str:
        """A body that doesn't read its item would be evaluated once for the whole list."""
        code = self.expression(body)
        return code if free_variables(body) else f"pl.element().str.head(0) + {code:product}"

    def _concat(self, pieces: Sequence[Expr]) -> str:
        texts = [piece.value if isinstance(piece, Const) else None for piece in pieces]
        if len(pieces) == 2 or any("{" in text or "}" in text for text in texts if text):
            return " + ".join(f"{self._operand(piece):sum}" for piece in pieces)
        template = string("".join("{}" if text is None else text for text in texts))
        codes = (self.expression(piece) for piece in pieces if not isinstance(piece, Const))
        return f"pl.format({template}, {', '.join(codes)})"

    def _cases(self, expr: Expr, is_later: bool = False) -> str:
        match expr:
            case Call("when" | "if", (test, then, *rest)):
                tests = test.args if isinstance(test, Call) and test.operator == "and" else [test]
                is_chain = is_later or any(getattr(e, "operator", "") in _CHOICES for e in rest)
                codes = [*map(self.expression, tests), self.expression(then, is_last=is_chain)]
                is_distinct = len(set(map(self._name_of, tests))) == len(tests)
                # Black gives each call of a long chain a line, and would break a short one badly.
                if sum(map(len, codes)) > _LONGEST_CASE and is_distinct and not is_chain:
                    self._shared.update(t for t in tests if len(self.expression(t)) > 20)
                case = f".when({', '.join(map(self.expression, tests))}).then({codes[-1]})"
                return case + "".join(self._cases(each, True) for each in rest)
        return f".otherwise({self.expression(expr)})"

    def _lookup(self, key: Expr, default: Expr, pairs: list[tuple[Expr, Expr]]) -> str:
        if not all(isinstance(value, Const) for _, value in pairs):
            self._shared.add(key)
            tests = [self.expression(Call("equals", (key, known))) for known, _ in pairs]
            values = [self.expression(value) for _, value in pairs]
            return "pl" + "".join(map(".when({}).then({})".format, tests, values))
        table = self._table(pairs)
        fallback = "None" if default == NULL else self._operand(default)
        return f"{self.expression(key):atom}.replace_strict({table}, default={fallback})"


def _column(name: str) -> str:
    # Polars would take such a name for a pattern that selects columns.
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return f"pl.col({raw_string(f'^{regexes.literal(name)}$') if is_pattern else string(name)})"


def _definitions(scope: Scope, program: Program, facts: Collection[Fact]) -> tuple[str, list[str]]:
    (value, note), name = source_for(program, DIALECT, facts), output_name(program)
    steps = PolarsSteps([column.name for column in program.columns], value, scope)
    result = steps.result(value, name)
    lines = [*steps.lines, f"return frame.with_columns({result:atom}.alias({string(name)}))"]
    return note, ["", *steps.constants, frame_function(program, scope.function, "pl", lines)]


def _write(program: Program, facts: Collection[Fact]) -> str:
    return formatted(module(*_definitions(Scope(), program, facts)))


def _write_recipe(recipe: Recipe) -> str:
    return frame_recipe(recipe, "pl", _definitions)


def expression(value: Expr, columns: Sequence[str]) -> Any:
    """The Polars expression itself. Its code holds the user's texts only as literals."""
    steps = PolarsSteps(columns, value)
    result = steps.expression(value, is_last=True)
    body = "".join(f"    {line}\n" for line in [*steps.lines, f"return {result}"])
    return loaded(module("A lowered program.", [*steps.constants, f"def {FUNCTION}():\n{body}"]))()


def _run(job: Job) -> Outputs:
    import polars as pl

    schema = {column.name: pl.String for column in job.program.columns}
    frame = loaded(job.code)(pl.DataFrame(job.rows, schema, orient="row"))
    columns = map(frame.get_column, output_names(job.program))
    return [output for row in zip(*columns, strict=True) for output in row]


TARGET = Target(_write, _write_recipe, one_by_one(_run), lambda: True)
