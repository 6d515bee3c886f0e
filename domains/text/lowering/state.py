"""What the rules share while they lower one program for one target."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from enum import Flag, auto
from typing import Any, NamedTuple, TypeVar

from synthmill.domains.text.computed.functions import Function
from synthmill.domains.text.computed.library import FUNCTIONS
from synthmill.domains.text.lowering.alphabet import Alphabet
from synthmill.domains.text.lowering.facts import Fact
from synthmill.domains.text.lowering.operations import all_of, op, unguarded, when
from synthmill.domains.text.lowering.simplifying import MOST_CHARACTERS, TOO_LARGE
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Expr,
    free_variables,
    inputs_of,
)
from synthmill.search.program.language import Language

_Kind = TypeVar("_Kind")
_BUILT_IN = "synthmill.domains.text.operators."
_DATES = "read_date", "round_date", "shift_date", "to_zone", "with_time"


class Feature(Flag):
    """What only some targets have. Rules do without one, at the price of longer code."""

    NONE = 0
    PROPERTIES = auto()  # Classes such as `\p{L}`.
    LOOKAROUND = auto()
    UNICODE_CLASSES = auto()  # `\d`, `\s` and trimming know every script's digits and spaces.
    UNICODE_CASE = auto()  # The capital of `ß` is `SS`.
    GRAPHEMES = auto()  # No target counts these by itself.
    UNICODE_TITLES = auto()  # Nor is any sure to capitalise a ligature as the engine does.
    PARTIAL_DATES = auto()  # `parse_date` takes a format with no date, or with no minutes.
    CODE_POINTS = auto()  # An emoji counts as one character, and not as two.
    DECIMALS = auto()  # Its numbers are exact, and not floats.
    OLD_DATES = auto()  # Its calendar starts before 1900.
    WORKDAYS = auto()  # `shift` takes these as its unit.
    PYTHON = auto()  # It can run a conversion's source, and has the engine's time zones.
    # The operations of these names.
    TITLE = auto()
    CAPITALIZE = auto()
    SUBSTITUTE = auto()
    USUAL = CODE_POINTS | DECIMALS | OLD_DATES  # Only a spreadsheet lacks these.


Rule = Callable[..., Any]  # It takes the lowering and a call, and gives the lowered call.


class Dialect(NamedTuple):
    """What lowering needs to know of a target."""

    features: Feature
    rules: Mapping[str, Rule] = {}  # By operator, in place of the usual ones.
    # If true, a value is the engine's on any row at all, even if fewer rows then have one.
    # Otherwise the words around a date or a number are trusted not to change how it is read.
    is_strict: bool = False
    # By the code and the pattern of a date's field, a narrower pattern for a lenient parser.
    date_fields: Mapping[tuple[str, str], str] = {}
    # The same for a time of day. They admit only valid times, which then go to `parse_time`.
    clock_fields: Mapping[tuple[str, str], str] = {}


class Lowering:
    def __init__(
        self, language: Language, dialect: Dialect, rules: Mapping[str, Rule], facts: Iterable[Fact]
    ) -> None:
        self._language, self._dialect, self._rules = language, dialect, {**rules, **dialect.rules}
        self._functions: Mapping[str, Function] = getattr(language, "functions", {})
        self._facts = defaultdict[Call | None, set[Any]](set)
        for site, value in facts:
            self._facts[site].add(value)
        self.is_strict, self.date_fields = dialect.is_strict, dialect.date_fields
        self.clock_fields = dialect.clock_fields
        self.alphabet = Alphabet(self._facts[None], admits_marks=not self.is_strict)
        # The columns that need a guard on their alphabet, for want of these features. None stands
        # for all columns.
        self.guarded, self.wanted = set[int | None](), Feature.NONE
        self.needs_bare_words = False  # That guard must admit only letters and single spaces.
        self.assumptions = defaultdict[str, set[str]](set)  # Each has its examples.
        self.remarks: list[str] = []  # Sentences on what a reader can't tell from the code.
        self.result: Expr | None = None  # Where this call is empty, so is the program's output.
        # For each part that may be null where the engine has a value: a test for when it isn't.
        self.certainties: list[Expr] = []
        self._characters = 0
        self.has_fallback = False  # Another branch stands in where the present one is null.
        self.writes_every_decimal = False  # The present number is written without rounding.

    def __call__(self, expr: Expr, *more: Any) -> Any:
        """The lowered expression. `more` is for the rules of dates and numbers."""
        if not isinstance(expr, Call):
            return expr
        if function := self._functions.get(expr.operator):
            has_rule = function in FUNCTIONS and expr.operator in self._rules
            return self.rule(expr.operator if has_rule else "conversion")(self, expr, *more)
        # A plug-in's language may give a built-in operator's name another meaning.
        if not self._language.operators[expr.operator].function.__module__.startswith(_BUILT_IN):
            raise CannotExport(f"`{expr.operator}` is a plug-in's operator")
        return self.rule(expr.operator)(self, expr, *more)

    def rule(self, name: str) -> Rule:
        if name not in self._rules:
            raise CannotExport(f"it has `{name}` in a place where that can't be exported")
        return self._rules[name]

    def conversion(self, call: Call) -> Function:
        return self._functions[call.operator]

    def gives_date(self, expr: Expr) -> bool:
        name = expr.operator if isinstance(expr, Call) else ""
        return self._functions[name].gives is Moment if name in self._functions else name in _DATES

    def only_if(self, test: Expr, value: Expr) -> Expr:
        """The value under a guard that the engine doesn't have, and that may need its own."""
        self.certainties.append(test := all_of([unguarded(value)[0], test]))
        return when(test, value)

    def unless_null(self, value: Expr) -> Expr:
        """Notes that the engine may have a value where this one is null."""
        self.certainties.append(op("not_null", value))
        return value

    def has(self, feature: Feature) -> bool:
        return feature in self._dialect.features

    def need(self, feature: Feature, text: Expr) -> None:
        """Guards the columns that a text comes from, unless the target has this feature."""
        if not self.has(feature):
            self.wanted |= feature
            self.guarded.update([None] if free_variables(text) else inputs_of(text))

    def facts(self, site: Call, kind: type[_Kind]) -> set[_Kind]:
        return {fact for fact in self._facts[site] if isinstance(fact, kind)}

    def suppose(self, site: Call, facts: Iterable[Any]) -> None:
        """Adds facts at a call that no row was seen to reach."""
        self._facts[site].update(facts)

    def assume(self, what: str, examples: Collection[str] = ()) -> None:
        self.assumptions[what].update(examples)

    def approximate(self, call: Call) -> None:
        """Notes that a rule's result may differ from the engine's on a very unusual text."""
        if self.is_strict:
            raise CannotExport(f"`{call.operator}` has no exact form here")

    def constants(self, call: Call, first: int = 1) -> list[Any]:
        """The values of a call's arguments, from this one on."""
        values = [self.constant(arg) for arg in call.args[first:]]
        if None in values:
            raise CannotExport(
                f"an argument of `{call.operator}` is invalid, or depends on the row"
            )
        return values

    def constant(self, expr: Expr) -> Any:
        """The expression's value, or None if it has none or depends on the row."""
        if inputs_of(expr) or free_variables(expr):
            return None
        value = self._language.evaluator(expr)(())
        self.spend(len(value) if isinstance(value, str) else 0)
        return None if value is NO_OUTPUT else value

    def spend(self, characters: int) -> None:
        """Counts text that is made for the export. No row's fuel covers a branch that it skips."""
        self._characters += characters
        if self._characters > MOST_CHARACTERS:
            raise CannotExport(TOO_LARGE)
