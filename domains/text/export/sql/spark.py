"""A lowered program as an expression for Spark SQL 4."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, partial

from synthmill.domains.text.export.sql import spark_runner
from synthmill.domains.text.export.sql.printing import (
    FIELDS,
    PERIODS,
    TEMPLATES,
    UNITS,
    Printer,
    has_null_items,
    in_parts,
    interval,
    value_of,
)
from synthmill.domains.text.export.sql.recipes import select
from synthmill.domains.text.export.sql.rules import RULES
from synthmill.domains.text.export.sql.syntax import Sql
from synthmill.domains.text.export.target import Target
from synthmill.domains.text.lowering import regexes
from synthmill.domains.text.lowering.digits import TooManyDigits, digits_of
from synthmill.domains.text.lowering.operations import op
from synthmill.domains.text.lowering.state import Dialect, Feature
from synthmill.domains.text.operators.numbers.arithmetic import QUOTIENT_PLACES
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr, Lambda

_DAY, _WEEK = UNITS["day"], UNITS["week"]
# Past 38 digits Spark drops decimals without a word, and its bounds are a few digits looser.
_MOST_DIGITS = 35
_QUOTIENT_DECIMALS = 6  # A quotient has at least so many.
_START_OF_2050, _CENTURY = 2524608000, 36525 * _DAY
_FIELDS = {
    "Y": "yyyy",
    "y": "yy",
    "q": "Q",
    "j": "DDD",
    "m": "MM",
    "d": "dd",
    "H": "HH",
    "I": "hh",
    "M": "mm",
    "S": "ss",
    "f": "SSSSSS",
    "p": "a",
    "b": "MMM",
    "B": "MMMM",
    "a": "EEE",
    "A": "EEEE",
}
_DATE_FIELDS, _TIME_FIELDS = "%[YymbBdj]", "%-?[HIMSfp]"
_OF_WEEKS = {  # Its formats have no fields for these.
    "%G": "cast(extract(YEAROFWEEK FROM {0}) AS STRING)",
    "%V": "lpad(cast(weekofyear({0}) AS STRING), 2, '0')",
    "%u": "cast(weekday({0}) + 1 AS STRING)",
}
_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\\": "\\\\", "'": r"\'"}


class _Sql(Sql):
    quoted = re.compile(r"\br'[^']*'|'(?:[^'\\]|\\.)*'|`[^`]*`", re.DOTALL)


class _Spark(Printer):
    name = "spark"
    sql = _Sql
    dialect = Dialect(
        Feature.USUAL
        | Feature.PROPERTIES
        | Feature.LOOKAROUND
        | Feature.UNICODE_CASE
        | Feature.PARTIAL_DATES,
        RULES,
    )
    binding = "transform(array({value}), {name} -> {body})[0]"
    worth_a_name = 250
    templates = TEMPLATES | {
        "null": "cast(NULL AS STRING)",
        "div": "DIV",
        "rough_extract": "regexp_extract({0}, {1}, {2})",
        "trim": "btrim({0}, {1})",
        "trim_end": "trim(TRAILING {1} FROM {0})",
        "starts_with": "startswith({0}, {1})",
        "ends_with": "endswith({0}, {1})",
        "matches": "{0:atom} RLIKE {1}",
        "not matches": "{0:atom} NOT RLIKE {1}",
        "find_all": "regexp_extract_all({0}, {1}, 0)",
        "reverse": "reverse({0})",
        "unique": "array_distinct({0})",
        "size": "array_size({0})",
        "item": "try_element_at({0}, {1})",
        "table": "try_element_at(map({0}), {1})",
        "entry": "{0}, {1}",
        "as_number": "cast({0} AS DECIMAL({1}))",
        "seconds_between": "unix_seconds({1}) - unix_seconds({0})",
        "with_time": "timestamp_micros(unix_micros({0}) + pmod(unix_micros({1}), 86400000000))",
        "trunc": "floor({0:sum} - {0:product} % 1)",
    }

    def remarks(self, code: str) -> Iterator[str]:
        yield from super().remarks(code)
        if self._is_in_utc:
            yield "It works in UTC, so that the session's daylight saving can't shift a time."
        if "to_csv(" in code:
            yield "to_csv is the one function that writes a time in a given zone."

    def _formats(self, operation: str) -> str:
        return "".join(value_of(call.args[1]) for call in self.calls if call.operator == operation)

    def text(self, expr: Expr) -> str | None:
        match expr:
            case Call("extract", (text, Const(pattern), Const(group), Const(may_be_empty))):
                given = f"{self(text)}, {self.pattern(pattern)}"
                # regexp_extract gives an empty text where there is no match.
                if may_be_empty:
                    return f"get(regexp_extract_all({given}, {group}), 0)"
                return (
                    f"nullif(regexp_extract({given}, {group}), '')"
                    if group
                    else f"regexp_substr({given})"
                )
            case Call("replace_pattern", (text, Const(pattern), Const(new))):
                plain = self.string(re.sub(r"[\\$]", r"\\\g<0>", new))
                return f"regexp_replace({self(text)}, {self.pattern(pattern)}, {plain})"
            case Call("slice", (text, Const(0), Const(int(stop)))) if stop < 0:
                return f"left({self(text)}, length({self(text)}) - {-stop})"
            case Call("field", (text, separator, Const(n))) if abs(n) > 1 and (
                not isinstance(separator, Const)
            ):
                raise CannotExport("the separator of `split` can't depend on the row there")
        return None

    def items(self, expr: Expr) -> str | None:
        match expr:
            case Call("split", (text, Const(separator))):
                return f"split({self(text)}, {self.pattern(regexes.literal(separator))})"
            case Call("map" | "filter" as name, (items, Lambda((item,), body))):
                function = f"{self.variable(item)} -> {self(body)}"
                return f"{'transform' if name == 'map' else name}({self(items)}, {function})"
            case Call("sublist", (items, Const(start), Const(stop))):
                return self._sublist(items, start, stop)
            case Call("sort", (items,)):
                item, pair = self.variable("item"), self.variable("pair")
                pairs = f"transform({self(items)}, {item} -> array(lower({item}), {item}))"
                return f"transform(array_sort({pairs}), {pair} -> {pair}[1])"
            case Call("join", (items, separator)):
                joined = f"array_join({self(items)}, {self(separator)})"
                if has_null_items(items):  # It would skip them.
                    item = self.variable("part")
                    is_whole = f"forall({self(items)}, {item} -> {item} IS NOT NULL)"
                    return f"CASE WHEN {is_whole} THEN {joined} END"
                return joined
        return None

    def _sublist(self, items: Expr, start: int, stop: int | None) -> str:
        size = self(op("size", items))
        if start and stop is not None and stop < 0:
            return self(op("sublist", op("sublist", items, start, None), 0, stop))
        if start < 0:
            return f"slice({self(items)}, greatest({size} - {-start - 1}, 1), {-start})"
        if stop is not None and stop < 0:
            return f"slice({self(items)}, 1, greatest({size} - {-stop}, 0))"
        return (
            f"slice({self(items)}, {start + 1}, {size if stop is None else max(stop - start, 0)})"
        )

    def number(self, expr: Expr) -> str | None:
        match expr:
            case Call("parse_number" | "multiply" | "divide" | "ratio" | "add" | "subtract") if (
                digits_of(expr).width > _MOST_DIGITS
            ):
                raise TooManyDigits(_MOST_DIGITS)
            case Call("ratio", (number, by)):
                # A quotient has as many decimals as its dividend's, plus its divisor's digits.
                scale = max(digits_of(number).scale, QUOTIENT_PLACES)
                quotient = f"{self._with_decimals(number, scale)} / {self(by):atom}"
                return f"round({quotient}, {QUOTIENT_PLACES})"
            case Call("format_number", (Call("as_number", (count, _)), Const(0), Const(False))):
                return f"cast({self(count)} AS STRING)"
            case Call("parse_number", (text, Const(whole), Const(scale))):
                return f"try_cast({self.to_parse(text)} AS DECIMAL({whole + scale}, {scale}))"
            case Call("divide", (number, Const(divisor) as by, Const(scale))):
                own = digits_of(number)
                if scale <= max(_QUOTIENT_DECIMALS, own.scale + len(str(abs(divisor)).strip("0."))):
                    return f"{self(number):product} / {self(by):atom}"
                return f"{self._with_decimals(number, scale)} / {self(by):atom}"
            case Call("format_number", (number, Const(places), Const(is_grouped))):
                if is_grouped:
                    return f"format_number({self(number)}, {places})"
                if places > _QUOTIENT_DECIMALS:  # Outside ANSI mode a cast may give 1E-7.
                    return f"format_number({self(number)}, '0.{'0' * places}')"
                if digits_of(number).scale == places and not _has_spare_decimals(number):
                    return f"cast({self(number)} AS STRING)"
                return f"cast({self._with_decimals(number, places)} AS STRING)"
        return None

    def _with_decimals(self, number: Expr, scale: int) -> str:
        return f"cast({self(number)} AS DECIMAL({digits_of(number).whole + scale}, {scale}))"

    def padded_number(self, text: Call, width: Expr, character: Expr) -> str | None:
        number, places = text.args[0], value_of(text.args[1])
        if value_of(text.args[2]) or value_of(character) != "0":
            return None
        mask = (f".{'0' * places}" * bool(places)).rjust(value_of(width), "0")
        return f"format_number({self(number)}, '{mask}')"

    @cached_property
    def _is_by_clock(self) -> bool:
        """Whether it only reads, rounds and writes times of day.

        Spark puts those on 1 January 1970, when no clocks changed.
        """
        steps = [value_of(call.args[1]) for call in self.calls if call.operator == "floor_time"]
        return not (
            re.search(_DATE_FIELDS, self._formats("parse_date"))
            or "%s" in self._formats("format_date")
            or self.uses(
                "from_unix", "timestamp", "shift", "seconds_between", "at_least", "at_most"
            )
            or any(step % 60 or _DAY % step for step in steps)
        )

    @cached_property
    def _is_in_utc(self) -> bool:
        """Whether the session's time zone could change the result.

        Spark's functions work in that zone even on a timestamp that has none, so they move a time
        that daylight saving skips.
        """
        if self._is_by_clock:
            return False
        read, written, has_steps = self._formats("parse_date"), self._formats("format_date"), False
        for call in self.calls:
            match call:
                case Call("floor_time", (_, Const(seconds))) if seconds not in (_DAY, _WEEK):
                    return True
                case Call("add_time", (_, Const(n), Const(unit))) if interval(n, unit)[1] not in (
                    "day",
                    "month",
                ):
                    return True
                case Call("shift", (_, _, Const(unit))) if unit not in ("day", "month"):
                    return True
                case Call("seconds_between" | "with_time" | "to_zone"):
                    return True
                case Call("floor_time" | "add_time" | "shift" | "last_century"):
                    has_steps = True
                case Call("timestamp", (Const(iso),)):
                    has_steps, read = True, read + "%H" * (":" in iso)
        is_compared = self.uses("at_least", "at_most")
        has_days = has_steps or re.search(_DATE_FIELDS, read)
        has_both = has_days and re.search(_TIME_FIELDS, written + read * is_compared)
        return bool(has_both or "%s" in written or self.uses("from_unix"))

    def date(self, expr: Expr) -> str | None:
        match expr:
            case Call("parse_date", (text, Const(format))):
                if re.search("%[GVu]", format):
                    raise CannotExport("it has no format for reading a week's number")
                # A field that touches no other may have a single digit.
                short = re.sub("(?<!%[YymdjHIMS])%([mdjHIMS])(?!%[YymdjHIMSf])", r"%-\1", format)
                own, given = _template(short), self.to_parse(text)
                if self._is_in_utc:
                    own, given = f"{own} X", _Sql(f"{given:concat} || ' Z'")
                return f"try_to_timestamp({given}, {self.string(own)})"
            case Call("days_between", (start, stop)):
                return f"datediff({self._day(stop)}, {self._day(start)})"
            case Call("date_number", (date, Const("%u"))):
                return f"weekday({self._day(date)}) + 1"
            case Call("date_number", (date, Const(format))):
                if format in FIELDS:
                    return f"{FIELDS[format]}({self._day(date)})"
                return f"int(date_format({self._day(date)}, '{_template(format)}'))"
            case Call("format_date", (date, Const(format))):
                # Letters that touch would make one field, and to_csv trims spaces.
                touching = "(?<=%[mbB])(?=%-?[mbB])|(?<=%-m)(?=%-?[mbB])|(?<=%[Yy])(?=%[Yy])"
                if parts := in_parts(date, format, f"(%[GVus]|^ +| +$)|{touching}"):
                    return self(parts)
                if format in _OF_WEEKS:
                    return _OF_WEEKS[format].format(self._day(date))
            case Call("floor_time", (time, Const(seconds))) if self._is_by_clock:
                count, unit = interval(seconds, "second")
                own = f"hour({self(time)})"
                own = f"({own} * 60 + minute({self(time)}))" if unit == "minute" else own
                if count == 1:
                    return f"date_trunc('{unit.upper()}', {self(time)})"
                return f"DATE '1970-01-01' + {own} DIV {count} * INTERVAL {count} {unit.upper()}"
            case Call("add_time") if self._is_by_clock:
                return self._in_utc(expr)
        return self._in_utc(expr) if self._is_in_utc else self._by_day(expr)

    def _by_day(self, expr: Expr) -> str | None:
        match expr:
            case Call("last_century", (date,)):
                own = self(date)
                return f"CASE WHEN year({own}) > 2049 THEN add_months({own}, -1200) ELSE {own} END"
            case Call("add_time", (date, Const(count), Const("month"))):
                return f"add_months({self(date)}, {count})"
            case Call("timestamp", (Const(iso),)):
                return f"DATE '{iso[:10]}'"
            case Call("shift", (date, count, Const(unit))):
                function = "add_months" if unit == "month" else "date_add"
                return f"{function}({self(date)}, int({self(count)}))"
            case Call("add_time", (date, Const(seconds), _)):
                return (
                    f"date_{'sub' if seconds < 0 else 'add'}({self(date)}, {abs(seconds) // _DAY})"
                )
            case Call("floor_time", (date, Const(seconds))):
                return f"trunc({self(date)}, 'WEEK')" if seconds == _WEEK else f"date({self(date)})"
            case Call("floor_month", (date, Const(months))):
                return f"trunc({self._day(date)}, '{PERIODS[months].upper()}')"
            case Call("format_date", (date, Const(format))):
                return f"date_format({self(date)}, {self.string(_template(format))})"
        return None

    def _in_utc(self, expr: Expr) -> str | None:
        match expr:
            case Call("from_unix", (number,)):
                return f"timestamp_seconds({self(number)})"
            case Call("last_century", (date,)):
                is_late = f"unix_seconds({self(date)}) >= {_START_OF_2050}"
                earlier = self(op("add_time", date, -_CENTURY, "second"))
                return f"CASE WHEN {is_late} THEN {earlier} ELSE {self(date)} END"
            case Call("timestamp", (Const(iso),)):
                return f"TIMESTAMP '{datetime.fromisoformat(iso)}Z'"
            case Call("add_time" | "shift", (date, count, Const("month"))):
                steps = self(count) if isinstance(count, Const) else f"int({self(count)})"
                day = _midnight(f"add_months({self._day(date)}, {steps})")
                is_first = isinstance(date, Call) and date.operator == "floor_month"
                return day if is_first else self.templates["with_time"].format(day, self(date))
            case Call("shift", (date, count, Const(unit))):
                micros = f"bigint({self(count)}) * {UNITS[unit] * 10**6}"
                return f"timestamp_micros(unix_micros({self(date)}) + {micros})"
            case Call("to_zone", (date, Const(old), Const(new))):
                utc = f"to_utc_timestamp({self(date)}, {self.string(old)})"
                utc = self(date) if old == "UTC" else utc
                return utc if new == "UTC" else f"from_utc_timestamp({utc}, {self.string(new)})"
            case Call("add_time", (date, Const(count), Const(unit))):
                sign = "-" if count < 0 else "+"
                if (
                    unit == "second" and abs(count) >= _DAY
                ):  # An interval's days are those of the session's zone.
                    return (
                        f"timestamp_micros(unix_micros({self(date)}) {sign} {abs(count) * 10**6})"
                    )
                count, unit = interval(abs(count), unit)
                return f"{self(date):sum} {sign} INTERVAL {count} {unit.upper()}"
            case Call("floor_time", (date, Const(seconds))):
                if seconds == _WEEK:
                    return _midnight(f"trunc({self._day(date)}, 'WEEK')")
                return (
                    f"timestamp_seconds(floor(unix_seconds({self(date)}) / {seconds}) * {seconds})"
                )
            case Call("floor_month"):
                return _midnight(str(self._by_day(expr)))
            case Call("format_date", (date, Const("%s"))):
                return f"cast(unix_seconds({self(date)}) AS STRING)"
            case Call("format_date", (date, Const(format))):
                options = f"'timestampFormat', {self.string(_template(format))}, 'timeZone', 'UTC'"
                options += ", 'sep', '|'" * ("," in format)
                # With no text for null, to_csv raises an error.
                written = f"to_csv(struct({self(date)}), map({options}, 'nullValue', '?'))"
                return f"nullif({written}, '?')"
        return None

    def _day(self, date: Expr) -> str:
        if not self._is_in_utc:
            return self(date)
        return f"date_from_unix_date(int(floor(unix_seconds({self(date)}) / {_DAY})))"

    def pattern(self, pattern: str) -> Sql:
        # Java recurses for each repeat of a group that may backtrack, so a long cell would fail.
        if isinstance(pattern, regexes.Named) and pattern.noun == "bare_words":
            pattern = pattern.removesuffix("$") + "+$"
        # Java's `$` also matches before a line break at the end.
        return _Sql(self.string(regexes.respelled(pattern, r"\z", lambda code: rf"\x{{{code:x}}}")))

    def string(self, text: str) -> str:
        """Spark puts a variable's value in place of `${name}`, even in a string."""
        if text.isprintable() and "${" not in text:
            return f"r'{text}'" if "\\" in text and "'" not in text else super().string(text)
        escaped = (
            _ESCAPES.get(c) or (c if c.isprintable() else ascii(c)[1:-1].replace(r"\x", r"\u00"))
            for c in text
        )
        return "'{}'".format("".join(escaped).replace("${", r"\u0024{"))

    def identifier(self, name: str) -> str:
        if "${" in name:
            raise CannotExport(f"it would read a variable in the column's name {name!r:.80}")
        return super().identifier(name)


def _has_spare_decimals(number: Expr) -> bool:
    """A quotient's type has more decimals than the lowering asks for, until it is rounded."""
    match number:
        case Call("round" | "floor" | "ceil" | "trunc" | "ratio"):
            return False
        case Call(name, args):
            return name == "divide" or any(map(_has_spare_decimals, args))
    return False


def _midnight(day: str) -> str:
    return f"timestamp_seconds(unix_date({day}) * {_DAY}L)"


def _template(format: str) -> str:
    """A format of strftime, as Java writes it."""

    def part(found: re.Match[str]) -> str:
        if found[2]:
            return _FIELDS[found[2]][: 1 if found[1] else None]
        return "'{}'".format(found[0].replace("'", "''")) if found[0].strip("'") else found[0] * 2

    return re.sub(r"%(-?)([A-Za-z])|[A-Za-z'#\[\]{}]+", part, format)


TARGET = Target(_Spark.write, partial(select, _Spark), spark_runner.run, spark_runner.is_installed)
