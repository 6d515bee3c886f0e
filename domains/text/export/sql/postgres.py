"""A lowered program as an expression for Postgres 15 or later."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial

from synthmill.domains.text.export.sql import postgres_runner
from synthmill.domains.text.export.sql.printing import (
    FIELDS,
    TEMPLATES,
    UNITS,
    Printer,
    has_null_items,
    in_parts,
    interval,
    replaced,
    value_of,
)
from synthmill.domains.text.export.sql.recipes import select
from synthmill.domains.text.export.sql.rules import RULES
from synthmill.domains.text.export.sql.simplifying import conjuncts
from synthmill.domains.text.export.sql.syntax import Sql
from synthmill.domains.text.export.target import Target
from synthmill.domains.text.lowering import regexes
from synthmill.domains.text.lowering.digits import digits_of
from synthmill.domains.text.lowering.operations import (
    all_of,
    may_be_null,
    offset_floor,
    op,
    unguarded,
    when,
)
from synthmill.domains.text.lowering.rules import substrings, tokens
from synthmill.domains.text.lowering.state import Dialect, Feature, Lowering
from synthmill.domains.text.operators.numbers.arithmetic import QUOTIENT_PLACES
from synthmill.domains.text.operators.positions import Boundary
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr, Lambda, Var, walk, with_parts

_LONGEST_NAME = 63  # In bytes. The rest of a name is ignored.
_QUOTIENT_DIGITS = 16  # A quotient has at least so many, and at least its dividend's decimals.
_FIELDS = {
    "Y": "YYYY",
    "y": "YY",
    "G": "IYYY",
    "q": "Q",
    "V": "IW",
    "j": "DDD",
    "u": "ID",
    "m": "MM",
    "d": "DD",
    "H": "HH24",
    "I": "HH12",
    "M": "MI",
    "S": "SS",
    "f": "US",
    "p": "AM",
    "b": "Mon",
    "B": "FMMonth",
    "a": "Dy",
    "A": "FMDay",
}
# Postgres would read a zero in these fields as 1.
_NOT_ZERO = {
    ("%m", r"\d\d?"): "(?:0?[1-9]|1[0-2])",
    ("%m", r"\d\d"): "(?:0[1-9]|1[0-2])",
    ("%d", r"\d\d?"): r"(?:0?[1-9]|[1-3]\d)",
    ("%d", r"\d\d"): r"(?:0[1-9]|[1-3]\d)",
    ("%V", r"\d\d?"): r"(?:0?[1-9]|[1-5]\d)",
    ("%j", r"\d{3}"): r"(?!000)\d{3}",
    **{(code, r"\d\d"): r"(?!00)\d\d" for code in ("%V", "%j")},
    **{(code, r"\d"): "[1-9]" for code in ("%m", "%d", "%V", "%j")},
}
_VALID_TIME = {
    ("%H", r"\d\d?"): r"(?:[01]?\d|2[0-3])",
    ("%H", r"\d\d"): r"(?:[01]\d|2[0-3])",
    ("%I", r"\d\d?"): "(?:0?[1-9]|1[0-2])",
    ("%I", r"\d\d"): "(?:0[1-9]|1[0-2])",
    ("%I", r"\d"): "[1-9]",
    ("%M", r"\d\d?"): r"[0-5]?\d",
    ("%M", r"\d\d"): r"[0-5]\d",
    ("clock", r"\d\d{2}"): r"\d[0-5]\d",
}
_CAST_TIME = re.compile("%H:%M(?::%S)? ?|%I:%M(?::%S)? ?%p")  # A cast reads these formats.
_SEPARATORS = "-./,':; "  # Any other text in a format is quoted.
_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\\": "\\\\", "'": "''"}
_CASTS = "parse_number", "parse_time"
_LISTS = ("map", "filter", "sublist", "reverse", "sort", "unique", "split", "find_all", "named")


def _side(
    lower: Lowering, call: Call, text: Expr, position: Boundary, is_before: bool
) -> Expr | None:
    """A lazy repeat would make the whole match as short as can be, so this goes by positions."""
    usual: Expr | None = substrings.RULES["side"](lower, call, text, position, is_before)
    left, right, n = position
    match usual and unguarded(usual)[1]:
        case Call("extract", (_, Const(pattern), *_)) if ".*?" not in pattern:
            return usual
    if left and right and lower.alphabet.grapheme:
        return None
    guard, text = unguarded(text)
    first, *second = (tokens.source(lower, call, each, text) for each in (left, right) if each)
    pattern = Const(f"(?:{first})(?={second[0]})" if second else first)
    place = Call("item", (Call("ends" if left else "starts", (text, pattern)), Const(n)))
    return when(guard, Call("before" if is_before else "onward", (text, place)))


class _Postgres(Printer):
    name = "postgres"
    dialect = Dialect(
        Feature.USUAL | Feature.LOOKAROUND | Feature.TITLE,
        RULES | {"side": _side},
        date_fields=_NOT_ZERO,
        clock_fields=_VALID_TIME,
    )
    bare_name = "[a-z_][a-z0-9_]*"
    binding = "(SELECT {body} FROM (SELECT {value} AS {name}{fence}) AS step)"
    worth_a_name = 60
    templates = TEMPLATES | {
        "div": "/",
        "title": "initcap({0})",
        "trim": "btrim({0}, {1})",
        "contains": "strpos({0}, {1}) > 0",
        "not contains": "strpos({0}, {1}) = 0",
        "ends_with": "right({0}, length({1})) = {1:concat}",
        "matches": "{0:sum} ~ {1}",
        "not matches": "{0:sum} !~ {1}",
        "split": "string_to_array({0}, {1})",
        "parse_number": "{0:atom}::numeric",
        "as_number": "{0:atom}::numeric",
        # A quotient has only sixteen digits, unless its dividend has more decimals.
        "ratio": "round(round({0}, 30) / {1:atom}, 12)",
        "seconds_between": "extract(epoch FROM {1:sum} - {0:product})::bigint",
        "from_unix": "to_timestamp({0}) AT TIME ZONE 'UTC'",
        # These take a position, which counts from 1.
        "before": "left({0}, {1:sum} - 1)",
        "onward": "substr({0}, {1})",
        "matched": "{0}[1]",  # The text in a row of regexp_matches.
    }

    def remarks(self, code: str) -> Iterator[str]:
        if self.uses("title"):
            yield "initcap needs a libc locale such as en_US.UTF-8, and not C or one of ICU."
        elif self.uses("lower", "upper", "sort") and self.uses("matches"):
            yield "Accented letters change case only in a UTF-8 locale, and not in C."
        if self.uses("parse_date"):
            yield "jsonpath gives null for a date like 30 February, where to_date raises an error."
        if " OFFSET 0)" in code:
            yield "OFFSET 0 keeps the planner from reading the date again for each use."

    def bound(self, name: str, step: Expr, body: str) -> str:
        fence = " OFFSET 0" * _has(step, "parse_date")
        return self.binding.format(name=name, value=self(step), body=body, fence=fence)

    def __init__(self, value: Expr, columns: Sequence[str]) -> None:
        super().__init__(_apart_from_casts(value), columns)

    def text(self, expr: Expr) -> str | None:
        match expr:
            case Call("extract", (text, Const(pattern), Const(group), _)):
                if group > 1:
                    return f"(regexp_match({self(text)}, {self.pattern(pattern)}))[{group}]"
                if group or not re.search(r"\((?!\?)", regexes.ATOM.sub("", pattern)):
                    return f"substring({self(text)} FROM {self.pattern(pattern)})"
                return f"regexp_substr({self(text)}, {self.pattern(pattern)})"
            case Call("field", (text, separator, Const(n))) if n < -1:
                parts = op("size", op("split", text, separator))
                part = f"split_part({self(text)}, {self(separator)}, {n})"
                return f"CASE WHEN {self(parts)} >= {-n} THEN {part} END"
            case Call("ends_with", (text, Const(part))):
                return self(op("equals", op("slice", text, -len(part), None), part))
            case Call("normalize", (text, Const("NFC" | "NFD" | "NFKC" | "NFKD" as form))):
                return f"normalize({self(text)}, {form})"
            case Call("length", (Call("before", (_, place)),)):
                return f"{self(place):sum} - 1"
        return None

    def items(self, expr: Expr) -> str | None:
        match expr:
            case Call("item", (Call("starts" | "ends" as edge, (text, Const(pattern))), Const(n))):
                if n == 1 and edge == "starts" and not re.search(r"[\\^$.*+?()[{|]", pattern):
                    return f"nullif(strpos({self(text)}, {self.string(pattern)}), 0)"
                more = self._occurrence(text, pattern, n) + ", 1" * (edge == "ends")
                more = more.removesuffix(", 1, 1") if edge == "starts" else more
                return f"nullif(regexp_instr({self(text)}, {self.pattern(pattern)}{more}), 0)"
            case Call("item", (Call("find_all", (text, Const(pattern))), Const(n))):
                if n == -1 and (others := _outside_run(pattern)):
                    return self(op("extract", text, f"({pattern}){others}*$", 1, False))
                more = self._occurrence(text, pattern, n)
                return f"regexp_substr({self(text)}, {self.pattern(pattern)}{more})"
            case Call("item", (items, Const(n))):
                return f"({self(items if n > 0 else op('reverse', items))})[{abs(n)}]"
            case Call("size", (Call("find_all", (text, Const(pattern))),)):
                return f"regexp_count({self(text)}, {self.pattern(pattern)})"
            case Call("size", (Call("split") as items,)):
                return f"cardinality({self(items)})"
            case Call("size", (items,)):
                return self._unless_null(items, f"cardinality({self(items)})")
            case Call("join", (items, separator)):
                joined = f"array_to_string({self(items)}, {self(separator)})"
                return self._unless_null(items, joined, has_null_items(items))
            case Call("sublist", (items, Const(start), Const(stop))):
                size = f"cardinality({self(items)})"
                first = f"{size} - {-start - 1}" if start < 0 else start + 1 if start else ""
                last = "" if stop is None else f"{size} - {-stop}" if stop < 0 else stop
                return f"({self(items)})[{first}:{last}]"
            case Call("find_all" | "map" | "filter" | "reverse" | "sort" | "unique"):
                return f"ARRAY({self._query(expr)})"
        return None

    def _occurrence(self, text: Expr, pattern: str, n: int) -> str:
        """The arguments that pick the nth match. They can't count from the end, nor be below 1."""
        count = self(op("size", op("find_all", text, pattern)))
        if n < -1:
            return f", 1, nullif(greatest({count} - {-n - 1}, 0), 0)"
        return f", 1, greatest({count}, 1)" if n < 0 else f", 1, {n}"

    def _query(self, items: Expr) -> str:
        """A query with a row for each item, in order."""
        match items:
            case Call("reverse" | "unique" as name, (inner,)):
                item, n = self.variable("item"), self.variable("n")
                first = f"GROUP BY {item} ORDER BY min({n})"
                rest = first if name == "unique" else f"ORDER BY {n} DESC"
                rows = f"unnest({self(inner)}) WITH ORDINALITY AS u({item}, {n})"
                return f"SELECT {item} FROM {rows} {rest}"
            case Call("sort", (inner,)):
                item = self.variable("item")
                order = f'lower({item}) COLLATE "C", {item} COLLATE "C"'
                return f"SELECT {item} FROM unnest({self(inner)}) AS {item} ORDER BY {order}"
        return self._selection(items)

    def _selection(self, items: Expr) -> str:
        """One query for a list's source, and for any filter and map over it."""
        item, body, test = Var("item"), None, None
        match items:
            case Call("map", (inner, Lambda((name,), mapped))):
                items, item, body = inner, Var(name), mapped
        match items:
            case Call("filter", (inner, Lambda((name,), kept))) if not body or name == item.name:
                items, item, test = inner, Var(name), kept
        own: Expr = item
        match items:
            case Call("find_all", (text, Const(pattern))):
                source = f"regexp_matches({self(text)}, {self.pattern(pattern)}, 'g')"
                own = Call("matched", (item,))
            case _:
                source = f"unnest({self(items)})"
        where = f" WHERE {self(replaced(test, item, own))}" if test else ""
        return (
            f"SELECT {self(replaced(body or item, item, own))} FROM {source} AS {self(item)}{where}"
        )

    def _unless_null(self, items: Expr, code: str, checks_items: bool = False) -> str:
        """A query takes null for an empty list, and array_to_string skips a null item."""
        text = items
        while isinstance(text, Call) and text.operator in _LISTS:
            text = text.args[0]
        tests = [self(op("not_null", text))] * may_be_null(text)
        tests += [Sql(f"array_position({self(items)}, NULL) IS NULL")] * checks_items
        return f"CASE WHEN {' AND '.join(tests)} THEN {code} END" if tests else code

    def number(self, expr: Expr) -> str | None:
        match expr:
            case Call("divide", (number, divisor, Const(scale))):
                if digits_of(expr).width > _QUOTIENT_DIGITS:
                    return f"round({self(number)}, {scale}) / {self(divisor):atom}"
                return f"{self(number):product} / {self(divisor):atom}"
            case Call("significant", (number, Const(count))):
                power = f"floor(log(greatest(abs({self(number)}), 1e-50)))::int"
                return f"trim_scale(round({self(number)}, {count - 1} - {power}))"
            case Call("format_number", (Call("as_number", (count, _)), Const(0), Const(False))):
                return f"{self(count):atom}::text"
            case Call("format_number", (number, Const(places), Const(True))):
                return self._to_char(number, places, 1, ",")
            case Call("format_number", (number, Const(places), _)):
                exact = number if _has_decimals(number, places) else op("round", number, places)
                return f"{self(exact):atom}::text"
        return None

    def padded_number(self, text: Call, width: Expr, character: Expr) -> str | None:
        number, places = text.args[0], value_of(text.args[1])
        if value_of(text.args[2]) or value_of(character) != "0":
            return None
        return self._to_char(number, places, value_of(width) - places - bool(places), "")

    def _to_char(self, number: Expr, places: int, zeros: int, comma: str) -> str:
        """The mask has room for every digit, or to_char would give `###`."""
        whole = ("0" * zeros).rjust(digits_of(number).whole, "9")
        mask = re.sub(r"\B(?=(?:...)+$)", comma, whole) + f".{'0' * places}" * bool(places)
        return f"to_char({self(number)}, 'FM{mask}')"

    def date(self, expr: Expr) -> str | None:
        match expr:
            case Call("parse_date", (text, Const(format))):
                template = json.dumps(_template(format).replace("FM", ""), ensure_ascii=False)
                given = f"to_jsonb({self(text)}{'::text' * isinstance(text, Const)})"
                path = self.string(f"$.datetime({template})")
                found = f"jsonb_path_query_first({given}, {path}, silent => true)"
                return f"({found} #>> '{{}}')::timestamp"
            case Call("parse_time", (text, Const(format))):
                parsed = f"to_timestamp({self(text)}, {self.string(_template(format))})"
                time = f"{self(text):atom}" if _CAST_TIME.fullmatch(format) else parsed
                return f"DATE '2000-01-01' + {time}::time"
            case Call("add_time") if steps := offset_floor(expr):
                return self._binned(*steps)
            case Call("add_time", (date, Const(count), Const(unit))):
                count, unit = interval(count, unit)
                length = f"{abs(count)} {unit}{'s' * (abs(count) != 1)}"
                return f"{self(date):sum} {'-' if count < 0 else '+'} INTERVAL '{length}'"
            case Call("shift", (date, count, Const(unit))):
                return f"{self(date):sum} + {self(count):product} * INTERVAL '1 {unit}'"
            case Call("date_number", (date, Const(format))):
                if format in FIELDS:
                    return f"extract({FIELDS[format]} FROM {self(date)})::int"
                return f"to_char({self(date)}, '{_template(format)}')::int"
            case Call("floor_time", (date, Const(seconds))) if seconds not in UNITS.values():
                return self._binned(date, seconds, 0)
            case Call("format_date", (date, Const("%s"))):
                return f"floor(extract(epoch FROM {self(date)}))::text"
            case Call("format_date", (date, Const(format))):
                # Where one field follows another, their letters could spell a third, such as DDD.
                parts = in_parts(date, format, "(%s)|(?<=%[dujm])(?=%[dja])|(?<=%[Yy])(?=%[Yy])")
                if parts:
                    return self(parts)
                return f"to_char({self(date)}, {self.string(_template(format))})"
        return None

    def _binned(self, date: Expr, seconds: int, offset: int) -> str:
        count, unit = interval(seconds, "second")
        origin = str(_origin(seconds) + timedelta(seconds=offset)).removesuffix(" 00:00:00")
        return f"date_bin('{count} {unit}{'s' * (count != 1)}', {self(date)}, '{origin}')"

    def pattern(self, pattern: str) -> Sql:
        pattern = pattern.removeprefix("(?s)")  # A dot matches a line break as it is.
        pattern = _with_lazy_start(pattern)
        if self.uses(*_CASTS):  # In an ICU locale `\d` takes digits that a cast refuses.
            pattern = regexes.ATOM.sub(_with_ascii_digits, pattern)
        return Sql(self.string(pattern))

    def string(self, text: str) -> str:
        if "\0" in text:
            raise CannotExport("its texts can't hold the character NUL")
        if text.isprintable():
            return super().string(text)
        escaped = (
            _ESCAPES.get(c) or (c if c.isprintable() else ascii(c)[1:-1].replace(r"\x", r"\u00"))
            for c in text
        )
        return f"E'{''.join(escaped)}'"

    def folded(self, name: str) -> str:
        return name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")


def _has(expr: Expr, *operations: str) -> bool:
    return any(isinstance(part, Call) and part.operator in operations for part in walk(expr))


def _apart_from_casts(expr: Expr) -> Expr:
    """Tests a guard before a cast that needs it, since AND may evaluate in any order."""
    match expr := with_parts(expr, _apart_from_casts):
        case Call("when", (test, value)):
            tests = list(conjuncts(test))
            for place in reversed(range(1, len(tests))):
                if _has(tests[place], *_CASTS):
                    tests, value = tests[:place], Call("when", (all_of(tests[place:]), value))
            return Call("when", (all_of(tests), value))
    return expr


def _has_decimals(number: Expr, places: int) -> bool:
    """Whether it is sure to have just so many. A parsed number has those that were written."""
    match number:
        case Call("round", (_, Const(own))):
            return bool(max(own, 0) == places)
        case Call("ratio"):
            return places == QUOTIENT_PLACES
        case Call("multiply", (left, Const() as factor, _)):
            return _has_decimals(left, places - digits_of(factor).scale)
    return places == 0 and not digits_of(number).scale


def _outside_run(pattern: str) -> str | None:
    """The class of all other characters, if the pattern is a run of one class."""
    inside = pattern.removesuffix("+")
    if inside in (r"\d", r"\D", r"\s", r"\S") and inside != pattern:
        return inside.swapcase()
    if inside[0] == "[" and regexes.ATOM.fullmatch(inside) and inside != pattern:
        return f"[{inside[2:]}" if inside[1] == "^" else f"[^{inside[1:]}"
    return None


def _with_lazy_start(pattern: str) -> str:
    """A choice always prefers its longest match, unless `{1,1}?` comes after it."""
    masked, depth = regexes.ATOM.sub(lambda atom: "_" * len(atom[0]), pattern), 0
    if masked.startswith("^(?:"):
        for bracket in re.finditer("[()]", masked):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                head, rest = pattern[: bracket.end()], pattern[bracket.end() :]
                is_lazy = ".*?" in masked[: bracket.end()]
                return head + ("?" if rest[0] == "?" else "{1,1}?") + rest if is_lazy else pattern
    return pattern


def _with_ascii_digits(atom: re.Match[str]) -> str:
    return "[0-9]" if atom[0] == r"\d" else atom[0]


def _template(format: str) -> str:
    """A format of strftime, as to_char and to_timestamp write it."""

    def part(found: re.Match[str]) -> str:
        if found[2]:
            return "FM" * bool(found[1]) + _FIELDS[found[2]]
        return '"{}"'.format(found[0].replace("\\", "\\\\").replace('"', '\\"'))

    return re.sub(rf"%(-?)([A-Za-z])|[^%{re.escape(_SEPARATORS)}]+|%", part, format)


def _origin(seconds: int) -> datetime:
    """The start of a step, long before any date.

    In some releases date_bin is a step out for a time that lies before its origin.
    """
    return datetime.min + (datetime(1970, 1, 1) - datetime.min) % timedelta(seconds=seconds)


TARGET = Target(
    _Postgres.write, partial(select, _Postgres), postgres_runner.run, postgres_runner.is_installed
)
