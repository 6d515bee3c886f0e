"""The text language as a grammar for bottom-up enumeration, for holes that deduction can't fill.

It has no concatenation, loops or choices, which are left to the deductive search, and its costs are
rough. A *kind* is one of its nonterminals.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from inspect import signature
from itertools import islice
from typing import Any

from synthmill.domains.text.computed.sources import sources_of
from synthmill.domains.text.computed.thresholds import comparisons
from synthmill.domains.text.language import Text
from synthmill.domains.text.operators import concat
from synthmill.domains.text.operators.dates.arithmetic import UNIT_COSTS
from synthmill.domains.text.operators.dates.forms import BARE_STYLES, ORDERS
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.dates.names import WORD, languages_of
from synthmill.domains.text.operators.dates.rounding import STEP_COSTS
from synthmill.domains.text.operators.numbers.arithmetic import FACTORS
from synthmill.domains.text.operators.numbers.exact import MODES
from synthmill.domains.text.operators.numbers.reading import STYLE_COSTS
from synthmill.domains.text.operators.patterns import (
    BRACKETS,
    FURTHER_TOKENS,
    TOKENS,
    Token,
    pattern_expr,
)
from synthmill.domains.text.operators.positions import Boundary
from synthmill.domains.text.operators.rewrites import NORMAL_FORMS
from synthmill.domains.text.sketches.proposals import literal
from synthmill.domains.text.solver.context import runs_of
from synthmill.domains.text.solver.specs import DATE, NUMBER, TEXT
from synthmill.search.core.space import Problem
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.productions import Leaf, Production
from synthmill.search.program.expression import Call, Const, Expr, Input
from synthmill.search.program.typecheck import Place
from synthmill.search.program.types import members, signature_of
from synthmill.search.skeletons.constants import substrings

_FURTHEST, _MOST_WORDS, _CHARACTERS_READ = 200, 24, 2000
_FOUND_COST, _MOST_FOUND = 6, 100
_TYPES: dict[Any, str] = {
    str: TEXT,
    bool: "test",
    int: "count",
    tuple[str, ...]: "list",
    Moment: DATE,
    Decimal: NUMBER,
    Token: "token",
    Boundary: "position",
}
# The kinds of the parameters whose annotations don't tell, by name or by operator and name.
_PARAMETERS = {
    **dict.fromkeys(["left", "right", "old", "pattern"], "pattern"),
    **dict.fromkeys(["delimiter", "separator", "new", "part", "word", "form"], "literal"),
    **dict.fromkeys(["start", "stop"], "position"),
    **dict.fromkeys(["size", "length", "least", "width", "digits"], "size"),
    **dict.fromkeys(["divisor", "step", "low", "high"], "amount"),
    **dict.fromkeys(["date_range start", "date_range length", "date_range step"], "duration"),
    **dict.fromkeys(["format_date pattern", "date_range pattern"], "date pattern"),
    **dict.fromkeys(["format_number pattern", "number_range pattern"], "number pattern"),
    **{name: name for name in ("n", "language", "mode", "brackets", "unit")},
    **dict.fromkeys(["time_between start", "time_between stop"], DATE),
    **dict.fromkeys(["convert old", "to_zone old"], "literal"),
    # This kind has no constants of its own, since only a table's names may be tried.
    **dict.fromkeys(["table", "key", "reference value", "reference_or_empty value"], "name"),
    "round_date step": "duration",
    "read_date style": "date style",
    "read_number style": "number style",
    "normalize form": "normal form",
    "constant text": "literal",
    "equals other": "value",
}
# The constants of the kinds that don't depend on the examples, likeliest first.
_FIXED: dict[str, Iterable[Any]] = {
    "n": (1, -1, 2, -2, 3, -3, 4, -4, 5, 6, 7, 8, 9, 10, 11, 12),
    "size": range(1, 41),
    "amount": (*FACTORS, 1, 5, 0, -1, 3, 4, 15, 25, 30, 50, "0.1", "0.01", "0.5", "0.05", "0.25"),
    "duration": (*STEP_COSTS, "0s"),
    "date pattern": ("{YYYY}-{MM}-{DD}",),
    "number pattern": ("0", "0.00", "0.0", "0.*", "#,##0", "#,##0.00"),
    "date style": (*ORDERS, *BARE_STYLES),
    "number style": STYLE_COSTS,
    "normal form": NORMAL_FORMS,
    "mode": MODES,
    "unit": UNIT_COSTS,
    "brackets": BRACKETS,
}
# The operators that are enumerated, by their cost.
_CALLS = {
    1: "lower upper title trim split match after before substring matches items read_date "
    "read_number empty contains starts_with ends_with length count equals at_least",
    2: "not replace squeeze reverse drop sort unique having after_each chunks round_date round "
    "multiply divide abs digits_of enclosed",
    3: "between unescape unaccent sentence headline quotient remainder",
    5: "add subtract time_between with_time from_roman from_words read_fraction read_duration "
    "sum_in minutes_to_utc character_count word_count",
}
COMPUTED = TEXT, "test", "count", "list", DATE, NUMBER  # These kinds may depend on the inputs.
# Values of these kinds are too many to list, so witness functions infer them.
FREE_FORM = "date pattern", "number pattern", "amount"


def kind_of(type: Any) -> str | None:
    return _TYPES.get(members(type)[0])


def kind_at(language: Text, place: Place, is_constant: bool = False) -> str:
    if function := language.functions.get(place.operator):
        if function.constant_at(place.position):
            return "literal" if place.type is str else "size"
        return str(kind_of(place.type))
    name = ""
    if place.operator:
        parameters = signature(language.operators[place.operator].function).parameters
        name = list(parameters)[min(place.position, len(parameters) - 1)]
        # No constant is a Decimal, so it has the type of the other members of the union.
        if (
            is_constant
            and place.type is Decimal
            and int in (types := members(parameters[name].annotation))
        ):
            return "amount" if str in types else "n"
    is_key = place.operator == "lookup" and place.position % 2
    own = "literal" if is_key else _PARAMETERS.get(f"{place.operator} {name}")
    return own or _PARAMETERS.get(name) or str(kind_of(place.type))


def grammar(
    language: Text,
    kind: str,
    inputs: Sequence[str],
    is_constant: bool,
    problem: Problem,
    whole: Problem,
) -> Grammar:
    def leaf(type: str, expr: Expr, cost: int) -> Leaf:
        return Leaf(type, language.term(expr, problem.rows).at_cost(cost))

    def constant(value: Any) -> Any:
        return leaf(kind, _constant(kind, value), 3).term

    productions, kinds = [], [kind]
    every = _all_productions(language)
    for type in kinds:
        productions += (own := [each for each in every if each.type == type])
        kinds += {arg: None for each in own for arg in each.args if arg not in kinds}
    leaves = [leaf(type, Input(index), 1) for index, type in enumerate(inputs)]
    is_literal = is_constant or kind not in COMPUTED
    for type in kinds:
        # A constant costs more the later it comes in its list.
        further = _further(type, whole) if type == kind and is_literal else ()
        exprs = enumerate(dict.fromkeys([*_constants(type, whole), *further]))
        leaves += [
            leaf(type, e, (place // 2 + 1).bit_length() + (type == TEXT)) for place, e in exprs
        ]
    # A hole's first inputs are the task's, so terms for the whole task are also its own.
    found = () if is_constant else islice(_computed(language, kind, whole), _MOST_FOUND)
    leaves += [leaf(kind, expr, _FOUND_COST) for expr in found]
    is_plain = kind == TEXT or kind not in COMPUTED
    return Grammar(kind, leaves, productions, {kind: constant} if is_plain else {})


def _computed(language: Text, kind: str, whole: Problem) -> Iterable[Expr]:
    """The formulas, the moved dates or the comparisons that a search with no sketch would try."""
    if kind == "test":
        return comparisons(sources_of(language, whole.inputs, whole.sample, whole.budget))
    if kind in (NUMBER, DATE):
        found = language.computed(whole, False)
        return found.numbers if kind == NUMBER else found.dates
    return ()


@cache
def _all_productions(language: Text) -> tuple[Production, ...]:
    return tuple(_productions(language))


def _productions(language: Text) -> Iterator[Production]:
    operators = language.operators
    for cost, names in _CALLS.items():
        for name in names.split():
            types, result = signature_of(operators[name], 0)
            places = (Place(type, {}, name, position) for position, type in enumerate(types))
            args = tuple(kind_at(language, place) for place in places)
            operator = replace(operators[name], cost=cost)
            if name in ("multiply", "divide"):
                yield Production(NUMBER, operator, (NUMBER, "amount"))
                operator = replace(operator, cost=max(_CALLS))  # Pairs of numbers are many.
            yield Production(str(kind_of(result)), operator, args)
            if name == "equals":
                yield Production("test", operator, ("count", "size"))


def _constant(kind: str, value: Any) -> Expr:
    return concat.constant.call(Const(value)) if kind == TEXT else literal(value)


def _constants(kind: str, problem: Problem) -> Iterable[Expr]:
    cells = [cell[:_CHARACTERS_READ] for row in problem.inputs for cell in row]
    outputs = [output[:_CHARACTERS_READ] for output in problem.outputs]
    tokens = list(map(pattern_expr, (*TOKENS, *FURTHER_TOKENS)))
    match kind:
        case "token":
            return tokens
        case "pattern":
            marks = list(map(Const, _literals_in(cells)))
            return [*marks[:4], *tokens[:4], *marks[4:], *tokens[4:]]
        case "position":
            reach = min(max(map(len, cells)), _FURTHEST)
            counts = (Const(sign * n) for n in range(1, reach + 1) for sign in (1, -1))
            return [Const(0), Call("end"), *counts]
        case "language":
            words = {word for text in cells + outputs for word in WORD.findall(text)}
            return map(Const, languages_of(word for word in words if len(word) > 2))
        case "literal":
            return map(
                Const, [*_literals_in(cells)[:6], "", *_literals_in(outputs), *_literals_in(cells)]
            )
        case "value":
            common = Counter(cell for row in problem.inputs for cell in row)
            numbers = range(_MOST_WORDS)
            return map(Const, [*(cell for cell, _ in common.most_common(_MOST_WORDS)), *numbers])
        case "text":
            return [_constant(kind, text) for text in (*_literals_in(outputs)[:8], "")]
    return map(Const, _FIXED.get(kind, ()))


def _further(kind: str, problem: Problem) -> Iterable[Expr]:
    """More constants, for a hole that takes only a constant. As arguments they are too many."""
    cells = [cell for row in problem.inputs for cell in row]
    values: Iterable[Any] = ()
    if kind in ("literal", "pattern", "value", TEXT):
        values = substrings(cells) if kind == "pattern" else substrings(problem.outputs, cells)
    elif kind in ("n", "size"):
        signs = (1, -1) if kind == "n" else (1,)
        values = (sign * n for n in range(1, _FURTHEST + 1) for sign in signs)
    return (_constant(kind, value) for value in values)


def _literals_in(texts: Sequence[str]) -> list[str]:
    """The texts' separators, whole and by character, and then their words, most frequent first."""
    counts: Counter[str] = Counter()
    for text in texts:
        runs = runs_of(text)
        singles = [mark for run in runs if not run[0].isalnum() for mark in run]
        counts.update(dict.fromkeys([*singles, *runs], 1))
    marks = [piece for piece, _ in counts.most_common() if not piece[0].isalnum()]
    words = [piece for piece, _ in counts.most_common() if piece[0].isalnum()]
    return marks[:_MOST_WORDS] + words[:_MOST_WORDS]
