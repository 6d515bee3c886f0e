"""A lowered program as an expression for DuckDB."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from importlib.util import find_spec
from itertools import groupby

from synthmill.domains.text.export.sql.printing import (
    FIELDS,
    TEMPLATES,
    UNITS,
    Printer,
    has_null_items,
    in_parts,
    interval,
    value_of,
)
from synthmill.domains.text.export.sql.recipes import query, select
from synthmill.domains.text.export.sql.rules import RULES
from synthmill.domains.text.export.sql.syntax import Sql
from synthmill.domains.text.export.target import Job, Outputs, Target, one_by_one
from synthmill.domains.text.lowering import regexes
from synthmill.domains.text.lowering.digits import Digits, TooManyDigits, digits_of
from synthmill.domains.text.lowering.operations import offset_floor, op
from synthmill.domains.text.lowering.state import Dialect, Feature
from synthmill.domains.text.operators.numbers.arithmetic import QUOTIENT_PLACES
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr, Lambda

# The most digits of a double that are always right, of a 64-bit decimal, and of any decimal.
_DOUBLE, _NARROW, _WIDE = 15, 18, 38
_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\\": "\\\\", "'": "''"}


class _DuckDB(Printer):
    name = "duckdb"
    dialect = Dialect(Feature.USUAL | Feature.PROPERTIES | Feature.PARTIAL_DATES, RULES)
    binding = "[{body} for {name} in [{value}]][1]"
    templates = TEMPLATES | {
        "div": "//",
        "rough_extract": "regexp_extract({0}, {1}, {2})",
        "pad": "lpad({0}, greatest(length({0}), {1})::INTEGER, {2})",
        "pad_end": "rpad({0}, greatest(length({0}), {1})::INTEGER, {2})",
        "table": "MAP {{{0}}}[{1}]",
        "entry": "{0}: {1}",
        "as_number": "{0}",
        "seconds_between": "date_diff('second', {0}, {1})",
        "matches": "regexp_matches({0}, {1})",
        "split": "string_split({0}, {1})",
        "find_all": "regexp_extract_all({0}, {1})",
        "reverse": "list_reverse({0})",
        "size": "len({0})",
        "item": "{0:atom}[{1}]",
    }

    def remarks(self, code: str) -> Iterator[str]:
        yield from super().remarks(code)
        if self.uses("ratio"):
            yield "It divides whole numbers, since / would give an inexact double."

    def other_columns(self, names: Sequence[str]) -> str:
        """DuckDB would rename the new one of two columns, and a later step would read the old."""
        listed = ", ".join(self.string(name.lower()) for name in names)
        return f"COLUMNS(lambda name: lower(name) NOT IN ({listed}))"

    def text(self, expr: Expr) -> str | None:
        match expr:
            case Call("extract", (text, Const(pattern), Const(group), Const(may_be_empty))):
                given = f"{self(text)}, {self.pattern(pattern)}" + f", {group}" * bool(group)
                # regexp_extract gives an empty text where there is no match.
                if may_be_empty:
                    return f"regexp_extract_all({given})[1]"
                return f"nullif(regexp_extract({given}), '')"
            case Call("normalize", (text, Const("NFC"))):
                normal = f"nfc_normalize({self(text)})"  # It would drop what follows a NUL.
                return f"CASE WHEN NOT contains({self(text)}, chr(0)) THEN {normal} END"
        return None

    def items(self, expr: Expr) -> str | None:
        match expr:
            case Call(
                "map", (Call("filter", (items, Lambda(own, test))), Lambda(params, body))
            ) if own == params:
                return (
                    f"[{self(body)} for {self.variable(own[0])} in {self(items)} if {self(test)}]"
                )
            case Call("map", (items, Lambda((item,), body))):
                return f"[{self(body)} for {self.variable(item)} in {self(items)}]"
            case Call("filter", (items, Lambda((item,), test))):
                item = self.variable(item)
                return f"[{item} for {item} in {self(items)} if {self(test)}]"
            case Call("sublist", (items, Const(start), Const(stop))):
                first = start + (start > 0) or ""
                return f"{self(items):atom}[{first}:{'' if stop is None else stop - (stop < 0)}]"
            case Call("sort", (items,)):
                item, pair = self.variable("item"), self.variable("pair")
                pairs = f"[[lower({item}), {item}] for {item} in {self(items)}]"
                return f"[{pair}[2] for {pair} in list_sort({pairs})]"
            case Call("unique", (items,)):
                item, n = self.variable("candidate"), self.variable("n")
                is_first = f"list_position({self(items)}, {item}) = {n}"
                return f"[{item} for {item}, {n} in {self(items)} if {is_first}]"
            case Call("join", (items, separator)):
                if not isinstance(separator, Const):
                    raise CannotExport("the separator of `join` can't depend on the row there")
                joined = f"array_to_string({self(items)}, {self(separator)})"
                if has_null_items(items):
                    return f"CASE WHEN list_position({self(items)}, NULL) IS NULL THEN {joined} END"
                return joined
        return None

    def number(self, expr: Expr) -> str | None:
        match expr:
            case Call("parse_number", (text, _, _)):
                return f"try_cast({self.to_parse(text)} AS {_type(digits_of(expr))})"
            case Call("multiply", (Call("parse_number", (text, _, Const(0))), right, _)) if (
                digits_of(right).scale and digits_of(expr).width <= _NARROW
            ):
                # A BIGINT would make the product a slow decimal of 128 bits.
                return f"try_cast({self.to_parse(text)} AS DECIMAL({_NARROW})) * {self(right):atom}"
            case Call("multiply", (left, right, _)):
                return f"{self._widened(left, digits_of(expr)):product} * {self(right):atom}"
            case Call("add" | "subtract" as name, (left, right)):
                return self.templates[name].format(
                    self._widened(left, digits_of(expr)), self(right)
                )
            case Call("floor" | "ceil" | "trunc" as name, (Call("divide", (left, right, _)),)) if (
                _is_integer(expr)
            ):
                # `/` gives a double, which is on the right side of every whole number here.
                return f"{name}({self(left):product} / {self(right):atom})::BIGINT"
            case Call("divide", (left, Const(divisor), Const(scale))):
                return self._quotient(left, Decimal(divisor), scale)
            case Call("ratio", (left, right)):
                return self._ratio(left, right)
            case Call("format_number", (number, Const(places), Const(is_grouped))):
                return self._formatted(number, places, is_grouped)
        return None

    def _widened(self, number: Expr, result: Digits) -> Sql:
        """Arithmetic on 64-bit numbers stays in 64 bits, and raises an error if it overflows."""
        _type(result)
        own = digits_of(number)
        if result.width <= _NARROW or (_is_integer(number) and result.scale):
            return self(number)
        return Sql(f"{self(number):atom}::{_type(Digits(_WIDE - own.scale, own.scale))}")

    def _integer(self, number: Expr) -> Sql:
        """A whole number, in an integer type."""
        cast = f"::{_type(digits_of(number)._replace(scale=0))}"
        return self(number) if _is_integer(number) else Sql(f"{self(number):atom}{cast}")

    def _quotient(self, number: Expr, divisor: Decimal, scale: int) -> str:
        """`/` would give a double. So this multiplies by the inverse, or divides whole numbers."""
        own, inverse = digits_of(number), (1 / divisor).normalize()
        if own.scale + digits_of(Const(inverse)).scale == scale:
            return self(op("multiply", number, inverse, scale))
        shift = digits_of(Const(divisor)).scale
        scaled = op("multiply", number, 10 ** (scale + shift), own.scale)
        quotient = f"({self._integer(scaled):product} // {divisor.scaleb(shift):f})"
        return f"{quotient} * {Decimal(1).scaleb(-scale):f}" if scale else quotient

    def _ratio(self, left: Expr, right: Expr) -> str:
        """`/` would give a double. So this divides whole numbers, with a decimal to spare."""
        a, b, places = digits_of(left), digits_of(right), QUOTIENT_PLACES + 1
        _type(Digits(a.whole + b.scale + places, 0))

        def whole(number: Expr, scale: int) -> str:
            scaled = op("multiply", number, 10**scale, scale) if scale else number
            return f"{self(scaled):atom}::HUGEINT"

        shift = places + b.scale - a.scale
        dividend = whole(left, a.scale) + f" * {10**shift}" * (shift > 0)
        divisor = whole(right, b.scale) + f" // {10**-shift}" * (shift < 0)
        return f"round({dividend} // {divisor} * {Decimal(1).scaleb(-places):f}, {places - 1})"

    def _formatted(self, number: Expr, places: int, is_grouped: bool) -> str:
        own = digits_of(number)
        if is_grouped and not places:
            return f"format('{{:,}}', {self._integer(number)})"
        if is_grouped and own.whole + places <= _DOUBLE:  # `format` takes a decimal as a double.
            return f"format('{{:,.{places}f}}', {self(number):atom}::DOUBLE)"
        if is_grouped:
            text = self(op("format_number", number, places, False))
            groups = rf"'(\d{{{places}}}\.\d{{3}}|\d{{3}})\B'" if places < 4 else None
            if not groups:
                raise CannotExport("it has no format for groups before four decimals or more")
            return f"reverse(regexp_replace(reverse({text}), {groups}, '\\1,', 'g'))"
        cast = f"::{_type(own._replace(scale=places))}" * (own.scale != places)
        return f"{self(number):atom}{cast}::VARCHAR"

    def padded_number(self, text: Call, width: Expr, character: Expr) -> str | None:
        number, places, is_grouped = text.args
        if value_of(places) or value_of(is_grouped) or value_of(character) not in "0 ":
            return None
        return (
            f"printf('%{value_of(character).strip()}{value_of(width)}d', {self._integer(number)})"
        )

    def date(self, expr: Expr) -> str | None:
        match expr:
            case Call("parse_date", (text, Const(format))):
                return f"try_strptime({self.to_parse(text)}, {self.string(format)})"
            case Call("from_unix", (Call("divide", (number, Const(1000), Const(3))),)):
                return f"epoch_ms({self(number)})"
            case Call("from_unix", (Call("parse_number", (_, _, Const(0))) as number,)):
                return f"epoch_ms({self(number)} * 1000)"
            case Call("from_unix", (number,)):
                return f"make_timestamp({self(op('multiply', number, 10**6, 6)):atom}::BIGINT)"
            case Call("add_time") if steps := offset_floor(expr):
                date, step, offset = steps
                return f"time_bucket({_interval(step)}, {self(date)}, {_interval(offset)})"
            case Call("add_time", (date, Const(count), Const(unit))):
                return f"{self(date):sum} {'-' if count < 0 else '+'} {_interval(abs(count), unit)}"
            case Call("shift", (date, count, Const(unit))):
                cast = "::INTEGER" if unit in ("day", "month") else "::BIGINT"
                return f"{self(date):sum} + to_{unit}s({self(count):atom}{cast})"
            case Call("date_number", (date, Const(format))):
                field = FIELDS.get(format)
                return (
                    f"{field}({self(date)})"
                    if field
                    else f"{self(op('format_date', date, format))}::BIGINT"
                )
            case Call("floor_time", (date, Const(seconds))) if seconds not in UNITS.values():
                origin = ", TIMESTAMP '1970-01-01'" * bool(UNITS["day"] % seconds)
                return f"time_bucket({_interval(seconds)}, {self(date)}{origin})"
            case Call("format_date", (date, Const("%q"))):
                return f"quarter({self(date)})::VARCHAR"
            case Call("format_date", (date, Const("%s"))):
                return f"floor(epoch({self(date)}))::BIGINT::VARCHAR"
            case Call("format_date", (date, Const(format))):
                parts = in_parts(date, format, "(%[qs])")
                return self(parts) if parts else f"strftime({self(date)}, {self.string(format)})"
        return None

    def pattern(self, pattern: str) -> Sql:
        return Sql(self.string(regexes.respelled(pattern, code=lambda code: rf"\x{{{code:x}}}")))

    def string(self, text: str) -> str:
        """A character that can't be seen is written by an escape, or else by its code."""
        parts = []
        for is_plain, run in groupby(text, lambda c: c.isprintable() or c in _ESCAPES):
            if not is_plain:
                parts += [f"chr({ord(character)})" for character in run]
            elif (own := "".join(run)).isprintable():
                parts.append(super().string(own))
            else:
                parts.append(f"E'{own.translate(str.maketrans(_ESCAPES))}'")
        return " || ".join(parts) or "''"


def _interval(count: int, unit: str = "second") -> str:
    count, unit = interval(count, unit)
    return f"INTERVAL {count} {unit.upper()}"


def _is_integer(number: Expr) -> bool:
    """Whether it is printed with an integer type. A decimal type may have no decimals too."""
    match number:
        case Call("floor" | "ceil" | "trunc", (Call("divide", (left, right, _)),)):
            return _is_integer(left) and _is_integer(right) and digits_of(left).whole <= _DOUBLE
        case Call("floor" | "ceil" | "trunc" | "divide" | "if" | "when"):
            return False
        case Call("add" | "subtract" | "multiply" | "modulo" | "abs", operands):
            return all(map(_is_integer, operands[:2]))
        case Call("named" | "round" | "nonzero", (step, *_)):
            return _is_integer(step)
    return not digits_of(number).scale


def _type(digits: Digits) -> str:
    if digits.width > _WIDE:
        raise TooManyDigits(_WIDE)
    if digits.scale:
        return f"DECIMAL({_NARROW if digits.width <= _NARROW else _WIDE}, {digits.scale})"
    return "BIGINT" if digits.width <= _NARROW else "HUGEINT"


def _run(jobs: Sequence[Job]) -> list[Outputs | str]:
    import duckdb
    import pyarrow as pa

    def run(job: Job) -> Outputs:
        names = [column.name for column in job.program.columns]
        cells = [pa.array([row[n] for row in job.rows], pa.string()) for n in range(len(names))]
        # The table has a column even if the program reads none, or it would have no rows.
        connection.register("t", pa.table(cells or [pa.nulls(len(job.rows))], names or ["none"]))
        return [output for row in connection.execute(query(job, "t")).fetchall() for output in row]

    offline = {"autoinstall_known_extensions": False, "enable_external_access": False}
    with duckdb.connect(config={**offline, "temp_directory": ""}) as connection:
        return one_by_one(run)(jobs)


TARGET = Target(
    _DuckDB.write, partial(select, _DuckDB), _run, lambda: find_spec("duckdb") is not None
)
