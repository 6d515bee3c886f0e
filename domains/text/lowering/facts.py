"""What lowering needs to know about rows: how their dates and numbers are written, and the like.

A *fact* is something that a row shows at one call of the program. Lowering takes the facts of all
the rows that were seen, and its result is right for any row that shows no others.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

import regex

from synthmill.domains.text.computed.library import FUNCTIONS
from synthmill.domains.text.lowering.alphabet import representatives
from synthmill.domains.text.lowering.layouts import dates, names, numbers
from synthmill.domains.text.lowering.operations import MOST_STEPS
from synthmill.domains.text.lowering.simplifying import simplified
from synthmill.domains.text.operators.numbers.arithmetic import QUOTIENT_PLACES
from synthmill.domains.text.operators.origins import calls_in
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Expr, Row, inputs_of, with_parts
from synthmill.search.program.program import Program

# Around these, the engine's title case differs from that of most libraries.
IRREGULAR_WORD = r"\p{N}\p{L}|[\p{Lo}\p{Lm}\p{M}]\p{L}|['’]\p{L}\p{L}?(?:\P{L}|$)"
# A target that maps case letter by letter misses the form that this sigma has in lower case.
FINAL_SIGMA = r"\p{L}Σ(?:\P{L}|$)"
_IN_TITLES = {
    "irregular": regex.compile(IRREGULAR_WORD),
    "digit or apostrophe": regex.compile(r"[\p{N}'’]"),
}
_LONGEST_MISFIT = 40
WHOLE_ROW = Call("row")  # The site of the facts `double spaces` and `final sigma`, and these two.
# Whether the only cell that a program with a title reads is words of letters, a space apart.
BARE_WORDS, OTHER_TEXT = "bare words", "other text"
NOT_BARE_WORDS = r"[^\p{L} ]|^ |  | $"
FAR = "far"  # A date is shifted by centuries, or lies outside ZONE_YEARS.
EARLY, _FIRST_SERIAL = "early", datetime(1900, 3, 1)  # A date leaves the calendar of Excel.
ZONE_YEARS = range(1970, 2038)  # Libraries differ on the time zones of other years.
LARGE, LARGEST_FLOAT = "large", 10**10  # A float holds a smaller number to five decimals.
LONG = "long"  # A quotient ends, but after more decimals than an endless one keeps.
WORDS = "words"  # A duration is in another form than 1:02:05 or 2:05.
CLOCK = r"^(?:[0-9]{1,6}:)?[0-9]{1,6}:[0-5][0-9]$"


class Fact(NamedTuple):
    site: Call | None  # None for a character of the row.
    value: Hashable


NO_SPARE_DIGITS = Fact(WHOLE_ROW, "no spare digits")  # No row shows it. See `digits.sparing`.


class Branch(NamedTuple):
    """A choice used this argument. Lowering has no need of it, but checks should cover it."""

    place: int


class Misfit(NamedTuple):
    """The layout of a text that has digits, but not the date or number that is looked for."""

    layout: str


def _reading(
    facts: Callable[..., Iterable[Hashable]], value: Any, *args: Any
) -> Iterable[Hashable]:
    if value is not NO_OUTPUT:
        return facts(*args)
    layout = regex.sub(r"\d", "0", regex.sub(r"[\p{L}\p{M}]+", "a", args[0]))
    return [Misfit(layout)] * ("0" in layout and len(layout) <= _LONGEST_MISFIT)


def _shifting(value: Any, start: Any, count: Any, unit: str) -> Iterable[Hashable]:
    """A lowering has no value for so far a step, or for a year of under four digits."""
    if value is NO_OUTPUT:
        return []
    own, factor = {"week": ("day", 7), "year": ("month", 12)}.get(unit, (unit, 1))
    is_far = abs(count) * factor >= MOST_STEPS[own] or value.at.year < 1000
    return [FAR] * is_far + [EARLY] * (value.at < _FIRST_SERIAL <= start.at)


def _sizes(value: Any, *_: Any) -> Iterable[Hashable]:
    if value is NO_OUTPUT:
        return []
    is_long = value.as_tuple().exponent < -QUOTIENT_PLACES
    return [LARGE] * (abs(value) >= LARGEST_FLOAT) + [LONG] * is_long


def _naming(kind: str, value: Any, *args: str) -> Iterable[Hashable]:
    return [] if value is NO_OUTPUT else [names.form_of(kind, *args)]


# By operator. Each function takes the call's value, and then its arguments.
_OBSERVERS: dict[str, Callable[..., Iterable[Hashable]]] = {
    "title": lambda _, text: [name for name, own in _IN_TITLES.items() if own.search(text)],
    "trim": lambda value, _: ["inner spaces"] * (value != " ".join(value.split())),
    "substring": lambda value, *_: ["empty"] * (value == ""),
    "multiply": _sizes,
    "divide": _sizes,
    "shift_date": _shifting,
    "to_zone": lambda _, moment, *__: [FAR] * (moment.at.year not in ZONE_YEARS),
    "read_duration": lambda value, text: (
        [WORDS] * (value is not NO_OUTPUT and not regex.fullmatch(CLOCK, text))
    ),
    **{kind: partial(_naming, kind) for kind in names.KINDS},
}


class Observer:
    """Runs a program on a row, and notes the facts that the row shows. It is for one thread."""

    def __init__(self, program: Program, names_words: bool = False) -> None:
        """With `names_words`, facts may hold the row's words, and so must not be saved."""
        self._observers = _OBSERVERS | {
            name: partial(_reading, partial(facts, names_words=names_words))
            for name, facts in (("read_date", dates.facts), ("read_number", numbers.facts))
        }
        for name, function in getattr(program.language, "functions", {}).items():
            if function not in FUNCTIONS:  # A plug-in may take a built-in conversion's name.
                self._observers.pop(name, None)
        self._columns, self._found = inputs_of(program.body), set[Fact]()
        self.program = program
        has_title = any(call.operator == "title" for call in calls_in(program.body))
        self._notes_words = has_title and len(self._columns) == 1
        # The texts that the last row had looked up by knowledge, each with the others of its form.
        self.named: dict[str, list[str]] = {}
        self._operators = dict(program.language.operators)
        self._run = evaluator(self._observed(simplified(program.body), False), self._operators)

    def __call__(self, row: Row) -> tuple[str | None, frozenset[Fact]]:
        """The row's output and its facts. Raises OutOfFuel."""
        cells = [row[column] for column in self._columns]
        self.named = {}
        self._found = {Fact(None, character) for character in representatives("".join(cells))}
        if any("  " in cell for cell in cells):
            self._found.add(Fact(WHOLE_ROW, "double spaces"))
        if any("Σ" in cell and regex.search(FINAL_SIGMA, cell) for cell in cells):
            self._found.add(Fact(WHOLE_ROW, "final sigma"))
        output = self._run(row)
        if self._notes_words and (cells[0] or output not in ("", NO_OUTPUT)):
            is_bare = cells[0] and not regex.search(NOT_BARE_WORDS, cells[0])
            self._found.add(Fact(WHOLE_ROW, BARE_WORDS if is_bare else OTHER_TEXT))
        return None if output is NO_OUTPUT else output, frozenset(self._found)

    def _observed(self, expr: Expr, has_fallback: bool) -> Expr:
        """Gives each call that can show facts an operator of its own, which notes them."""
        has_fallback |= isinstance(expr, Call) and expr.operator == "or"
        observed = with_parts(expr, lambda part: self._observed(part, has_fallback))
        if not isinstance(expr, Call) or not isinstance(observed, Call):
            return observed
        operator = self._operators[expr.operator]
        if not operator.lazy and operator.name not in self._observers:
            return observed
        noting = partial(self._choose if operator.lazy else self._call, expr, has_fallback)
        name = str(len(self._operators))
        self._operators[name] = replace(operator, function=partial(noting, operator.function))
        return Call(name, observed.args)

    def _call(
        self, site: Call, has_fallback: bool, function: Callable[..., Any], *args: Any
    ) -> Any:
        value = function(*args)
        for fact in self._observers[site.operator](value, *args):
            if has_fallback or not isinstance(fact, Misfit):
                self._found.add(Fact(site, fact))
            if isinstance(fact, names.Form):
                self.named[args[0].strip()] = names.in_form(site.operator, fact, *args[1:])
        return value

    def _choose(self, site: Call, _: bool, function: Callable[..., Any], *args: Any) -> Any:
        used = [0]

        def use(place: int) -> Any:
            used[0] = place
            return args[place]()

        value = function(*[partial(use, place) for place in range(len(args))])
        self._found.add(Fact(site, Branch(used[0])))
        return value
