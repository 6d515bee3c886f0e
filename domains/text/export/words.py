"""A program in plain English."""

import json
from collections.abc import Mapping, Sequence

from synthmill.domains.text.operators.choices.branching import CHOOSERS
from synthmill.domains.text.operators.dates.moment import EPOCH, Moment
from synthmill.domains.text.operators.dates.writing import format_date
from synthmill.domains.text.operators.numbers.exact import EXACT
from synthmill.domains.text.operators.numbers.ordinals import ordinal_suffix
from synthmill.domains.text.operators.numbers.writing import format_number
from synthmill.search.program.expression import Call, Const, Expr, Input, Lambda
from synthmill.search.program.printing import visible

# A field is an argument. `:nth` makes it an ordinal, and `:bare` leaves its quotes out.
PHRASES = {
    "constant": "{0}",
    "nothing": "nothing",
    "split": "the {2:nth} part of {0} when split at {1}",
    "match": "the {2:nth} {1} in {0}",
    "end": "the end",
    "after": "just after the {1:nth} {0}",
    "before": "just before the {1:nth} {0}",
    "between": "the {2:nth} place between a {0} and a {1}",
    "trim": "{0}, trimmed",
    "lower": "{0} in lower case",
    "upper": "{0} in upper case",
    "title": "{0} in title case",
    "sentence": "{0} in sentence case",
    "headline": "{0} in headline case",
    "word": "word",
    "digits": "run of digits",
    "number": "number",
    "letters": "run of letters",
    "alphanumeric": "run of letters and digits",
    "spaces": "run of spaces",
    "capitalized": "capitalized word",
    "lowercase": "run of small letters",
    "capitals": "run of capitals",
    "phrase": "phrase",
    "hump": "camel-case word",
    "line": "line",
    "digit": "digit",
    "letter": "letter",
    "non_digits": "run of anything but digits",
    "punctuation": "punctuation mark",
    "emoji": "emoji",
    "control": "invisible character",
    "tag": "HTML tag",
    "email": "email address",
    "url": "web address",
    "digits_of": "run of exactly {0} digits",
    "like": "code like {0}",
    "whole": "whole word {0}",
    "enclosed": "part in {0:bare}",
    "replace": "{0} with each {1} replaced by {2}",
    "squeeze": "{0} with single spaces",
    "zero_pad": "{0} with zeros in front, up to {1} characters",
    "unescape": "{0} with its HTML entities decoded",
    "unaccent": "{0} in plain letters",
    "strip_marks": "{0} without accents",
    "normalize": "{0} in Unicode's {1:bare}",
    "matches": "each {1} in {0}",
    "items": "each item of {0} when split at {1}",
    "after_each": "what follows each {1} in {0}",
    "chunks": "each {1} characters of {0}",
    "having": "{0} that has {1}",
    "reverse": "{0}, from the last",
    "sort": "{0}, in order",
    "unique": "{0}, without repeats",
    "join": "(for {0}: {2}; joined by {1})",
    "rewrite": "{0} with each {1} replaced by ({2})",
    "read_date": "the {3:nth} date or time in {0}{1:style}",
    "format_date": "{0}, written like {1:date}",
    "round_date": "{0}, rounded {2:mode} {1:bare}",
    "date_range": "the span of {1:bare} around {0}, with each end written like {4:date}",
    "read_number": "the {2:nth} number in {0}{1:style}",
    "format_number": "{0}, written like {1:number}",
    "round": "{0}, rounded {2:mode} {1:bare}",
    "add": "{0:bare} plus {1:bare}",
    "subtract": "{0:bare} minus {1:bare}",
    "multiply": "{0:bare} times {1:bare}",
    "divide": "{0:bare} divided by {1:bare}",
    "significant": "{0}, to {1} significant digits",
    "convert": "{0}, converted from {1:bare} to {2:bare}",
    "shift_date": "{0}, moved by {1} {2:bare}s",
    "time_between": "the {2:bare}s from {0} to {1}",
    "to_zone": "{0}, converted from {1:bare} time to {2:bare} time",
    "with_time": "{0} at the time of {1}",
    "below": "{0} is below {1:bare}",
    "quotient": "the whole part of {0} divided by {1:bare}",
    "remainder": "what is left of {0} after dividing by {1:bare}",
    "abs": "{0} without its sign",
    "number_range": "the range around {0}, like {1:bare} to {2:bare}, in steps of {3:bare}",
    "if": "if {0}: {1}. Otherwise: {2}",
    "or": "{0}. Where that doesn't fit: {1}",
    "empty": "{0} is empty",
    "contains": "{0} has a {1}",
    "starts_with": "{0} starts with a {1}",
    "ends_with": "{0} ends with a {1}",
    "count": "the count of each {1} in {0}",
    "length": "the length of {0}",
    "at_least": "{0} is at least {1}",
    "equals": "{0} is {1}",
    "not": "it isn't so that {0}",
}
_ARITHMETIC = "add", "subtract", "multiply", "divide"
_STYLES = {
    "mdy": " (month first)",
    "dmy": " (day first)",
    "ymd": " (year first)",
    "ydm": " (year, day, month)",
    "unix": " (a Unix time)",
    "serial": " (a spreadsheet's day number)",
    ",": " (with a decimal comma)",
    ",K": " (with a decimal comma)",
}
_MOMENT = Moment(EPOCH.replace(2031, 12, 25, 15, 4, 9), "ymdHMS", "25")


class _Argument:
    def __init__(self, expr: Expr, words: str) -> None:
        self._words, self._value = words, expr.value if isinstance(expr, Const) else None

    def __format__(self, how: str) -> str:
        match how, self._value:
            case "nth", int(n):
                return _nth(n)
            case "bare", str(value):
                return visible(value)
            case "style", str(value):
                return _STYLES.get(value, "")
            case "mode", str(mode):
                return "to the nearest" if mode == "nearest" else f"{visible(mode)} to"
            case "date", str(pattern):
                return _quoted(format_date.function(_MOMENT, pattern, "en"), pattern)
            case "number", str(pattern):
                return _quoted(
                    format_number.function(EXACT.create_decimal("1234.5"), pattern), pattern
                )
        return self._words


def in_words(program: Expr, columns: Sequence[str], more: Mapping[str, str]) -> str:
    """`more` has the phrases of the language's conversions."""
    phrases = PHRASES | {name: phrase for name, phrase in more.items() if phrase}

    def say(expr: Expr) -> str:
        match expr:
            case Const(value):
                return _quoted(value, str(value)) if isinstance(value, str) else str(value)
            case Input(index):
                return f"[{visible(columns[index])}]"
            case Lambda(_, body):
                return say(body)
            case Call("concat" | "spaced" as name, args):
                return (", then " if name == "concat" else " and ").join(map(piece, args))
            case Call("substring", (text, start, stop)):
                return stretch(say(text), start, stop)
            case Call(
                "read_number", (Call("match", (_, Call("number"), _)) as text, style, Const(1))
            ):
                return f"{say(text)}{_Argument(style, ''):style}"
            case Call("format_number", (number, Const(str(zeros)))) if set(zeros) == {"0"}:
                least = f" of at least {len(zeros)} digits" * (len(zeros) > 1)
                return f"{say(number)}, written as a whole number{least}"
            case Call("drop", (items, Const(int(n)))):
                return f"{say(items)} but the {'first' if n > 0 else 'last'} {abs(n)}"
            case Call("lookup", (key, *pairs)):
                cases = zip(map(say, pairs[::2]), map(say, pairs[1::2]), strict=False)
                return f"by {say(key)}: " + "; ".join(f"{k} gives {v}" for k, v in cases)
            case Call("shift_date", (date, Const(int(n)), Const(unit))):
                amount = f"{abs(n)} {visible(unit)}" + "s" * (abs(n) != 1)
                return f"{amount} {'before' if n < 0 else 'after'} {say(date)}"
            case Call("read_date", (Const(str(text)), *_)):
                return visible(text)
            case Call("join_filled", (separator, *cells)):
                return phrases["join_filled"].format(say(separator), ", ".join(map(say, cells)))
            case Call(name, args) if name in _ARITHMETIC:
                return PHRASES[name].format(*(_Argument(arg, operand(arg)) for arg in args))
            case Call(name, args) if name in phrases:
                return phrases[name].format(*(_Argument(arg, say(arg)) for arg in args))
            case Call(name, args):
                return f"{name} of {' and '.join(map(say, args))}"
        return "it"

    def piece(expr: Expr) -> str:
        """A choice is in parentheses, or later pieces would seem to belong to its last branch."""
        return (
            f"({say(expr)})" if isinstance(expr, Call) and expr.operator in CHOOSERS else say(expr)
        )

    def operand(expr: Expr) -> str:
        is_formula = isinstance(expr, Call) and expr.operator in _ARITHMETIC
        return f"({say(expr)})" if is_formula else say(expr)

    def stretch(text: str, start: Expr, stop: Expr) -> str:
        match start, stop:
            case Const(0), Const(int(n)) if n > 0:
                return f"the first {_characters(n)} of {text}"
            case Const(int(n)), Call("end") if n < 0:
                return f"the last {_characters(-n)} of {text}"
        return f"{text} from {place(start)} to {place(stop)}"

    def place(position: Expr) -> str:
        match position:
            case Const(0):
                return "the start"
            case Const(int(n)):
                return f"just after character {n}" if n > 0 else f"{-n} before the end"
        return say(position)

    words = say(program)
    return f"{words[:1].upper()}{words[1:].removesuffix('.')}."


def _quoted(text: object, otherwise: str) -> str:
    return visible(json.dumps(text if isinstance(text, str) else otherwise, ensure_ascii=False))


def _nth(n: int) -> str:
    known = {1: "first", 2: "second", 3: "third", -1: "last", -2: "second to last"}
    return known.get(n) or f"{abs(n)}{ordinal_suffix(abs(n))}" + " to last" * (n < 0)


def _characters(count: int) -> str:
    return "character" if count == 1 else f"{count} characters"
