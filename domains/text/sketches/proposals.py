"""Solves for the constants in a sketch's call of a computing operator, on all its runs at once.

A witness function sees one example, which tells neither a threshold nor a rounded factor. Each
proposer here gives candidates for a call's constants, and running the call picks those that fit.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Context, Decimal
from functools import cache, partial
from itertools import chain, islice, pairwise, permutations, product
from typing import Any, get_args
from zoneinfo import available_timezones

from synthmill.domains.text.computed import constants, thresholds
from synthmill.domains.text.computed.constants import Interval
from synthmill.domains.text.computed.functions import Function
from synthmill.domains.text.computed.offsets import ZONES
from synthmill.domains.text.language import Text
from synthmill.domains.text.operators.dates.arithmetic import UNIT_COSTS, shift_date, time_between
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.dates.reading import moments_in
from synthmill.domains.text.operators.numbers.arithmetic import add, divide, multiply, subtract
from synthmill.domains.text.operators.numbers.exact import from_amount
from synthmill.domains.text.operators.numbers.reading import values_in
from synthmill.domains.text.operators.numbers.units import formulas
from synthmill.domains.text.references.tables import PHRASES
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import ANYTHING, UNKNOWN
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, Row
from synthmill.search.skeletons.constraints import allows, guesses_of, is_exact
from synthmill.search.skeletons.sketch import Propose, Use

# It gives a call's arguments, with UNKNOWN for those that it doesn't propose.
Proposer = Callable[[Sequence[Use]], Iterable[Row]]

_MOST_FIGURES, _FEW, _MOST_STEPS = 9, 3, 120
# For each operand, the operator that gives it, and whether that takes the result first.
_INVERSES = {
    add.name: ((subtract, True), (subtract, True)),
    subtract.name: ((add, True), (subtract, False)),
    multiply.name: ((divide, True), (divide, True)),
    divide.name: ((multiply, True), (divide, False)),
}
ARITHMETIC = tuple(_INVERSES)


def operands(name: str, position: int, result: Any, other: Any) -> list[Decimal]:
    """The operand that gives the result with the other one, if there is just one."""
    inverse, is_first = _INVERSES[name][position]
    found = inverse.function(result, other) if is_first else inverse.function(other, result)
    return [] if found is NO_OUTPUT else [found]


def proposing(language: Text, name: str, position: int) -> Propose | None:
    """What solves for a hole at this position in a call of the operator, if anything does."""
    proposer = _proposer(language, name, position)
    return proposer and partial(_fitting, language.operators[name].function, position, proposer)


def _proposer(language: Text, name: str, position: int) -> Proposer | None:
    if function := language.functions.get(name):
        is_constant = function.constant_at(position)
        return partial(_of_conversion, function, position) if is_constant else None
    if name in PHRASES and position:
        return partial(_columns, language)
    if name in ARITHMETIC:
        return partial(_amounts, name, position)
    match name, position:
        case "below", _:
            return partial(_thresholds, position)
        case "shift_date", 1:
            return _counts
        case "time_between", 0 | 1:
            return partial(_fixed_days, position)
        case "with_time", 1:
            return _times
        case "convert", 1 | 2:
            return lambda _: ((UNKNOWN, *units) for units in formulas())
        case "to_zone", 1 | 2:
            return _zones
    return None


def _fitting(
    run: Callable[..., Any],
    position: int,
    proposer: Proposer,
    uses: Sequence[Use],
    counter: WorkCounter,
) -> Iterator[Expr]:
    """A candidate gives only the unknown arguments. One that lacks some can't be tested yet."""
    unknown = {p for use in uses for p, value in enumerate(use.args) if value is UNKNOWN}
    found = {UNKNOWN}
    for candidate in proposer(uses):
        counter.spend(10)
        if (value := candidate[position]) in found:
            continue
        is_partial = any(candidate[place] is UNKNOWN for place in unknown)
        results = (run(*map(_known, use.args, candidate)) for use in uses)
        if is_partial or all(map(allows, (use.constraint for use in uses), results)):
            found.add(value)
            yield literal(value)


def literal(value: Any) -> Expr:
    return thresholds.literal(value) if isinstance(value, Decimal | Moment) else Const(value)


def _known(value: Any, otherwise: Any) -> Any:
    return otherwise if value is UNKNOWN else value


def _at(position: int, value: Any, count: int = 2) -> Row:
    return tuple(value if place == position else UNKNOWN for place in range(count))


def _having(uses: Sequence[Use], *positions: int) -> list[Use]:
    return [use for use in uses if all(use.args[place] is not UNKNOWN for place in positions)]


def _text(use: Use) -> str:
    """The call's own result where that is a known text, and otherwise the whole output."""
    own = guesses_of(use.constraint)[0] if is_exact(use.constraint) else None
    return own if isinstance(own, str) else use.output or ""


def _numbers(use: Use) -> Sequence[Decimal]:
    return guesses_of(use.constraint) or values_in((_text(use),))[:_FEW]


def _of_conversion(function: Function, position: int, uses: Sequence[Use]) -> Iterator[Row]:
    sources = [place for place in range(len(uses[0].args)) if not function.constant_at(place)]
    examples = [(*(use.args[p] for p in sources), _text(use)) for use in _having(uses, *sources)]
    rest = (UNKNOWN,) * len(sources)
    for own in function.arguments(examples) if examples else ():
        yield (*own, *rest) if function.is_variadic else (*rest, *own)
    # A proposer wants evidence for the conversion, which the sketch has already chosen.
    parameter = function.constant_at(position)
    for value in get_args(parameter and parameter.annotation):
        yield _at(position, value, len(uses[0].args))


def _columns(language: Text, uses: Sequence[Use]) -> Iterator[Row]:
    """They agree with the names that the sketch has, since a column that a table lacks raises."""
    for name, table in language.references.items():
        for own in ((name, *pair) for pair in product(table.columns, repeat=2)):
            if tuple(map(_known, uses[0].args[1:], own)) == own:
                yield UNKNOWN, *own


def _amounts(name: str, position: int, uses: Sequence[Use]) -> Iterator[Row]:
    """An output may be rounded, so the constants with the fewest digits come first."""
    others = ((from_amount(use.args[1 - position]), use) for use in _having(uses, 1 - position))
    known = [(n, shown) for n, use in others if n is not None and (shown := _numbers(use))]
    if not known and not position and name in (subtract.name, divide.name):
        yield from (_at(0, whole) for whole in (100, 1))  # These give a share's rest or inverse.
    values, wanted = [other for other, _ in known], [_rounding_to(shown[0]) for _, shown in known]
    if name == multiply.name and all(use.constraint is ANYTHING for use in uses):
        # What is done with the product is still open, and the likeliest is an offset.
        yield from (_at(position, factor) for factor, _ in constants.lines(values, wanted))
    solve = partial(operands, name, position)
    ends = (sorted(solve(a, n) + solve(b, n)) for n, (a, b) in zip(values, wanted, strict=True))
    bounds = constants.common(Interval(*own) for own in ends if len(own) == 2)
    # Further arithmetic hides the precision, so each example's own solution is rounded too.
    exact = [own for other, shown in known[:_FEW] for each in shown for own in solve(each, other)]
    rounded = (Context(digits + 1).plus(own) for digits in range(_MOST_FIGURES) for own in exact)
    found = dict.fromkeys(chain(islice(constants.roundest(bounds), _FEW), rounded))
    yield from (_at(position, each) for each in sorted(found, key=constants.figures))


def _rounding_to(shown: Decimal) -> Interval:
    return Interval.rounding_to(shown, Decimal(1).scaleb(int(shown.as_tuple().exponent)), "nearest")


def _thresholds(position: int, uses: Sequence[Use]) -> Iterator[Row]:
    """The likeliest few in each gap between the values of the comparison's other side."""
    sides = {use.args[1 - position] for use in _having(uses, 1 - position)}
    values = {own if isinstance(own, Moment) else from_amount(own) for own in sides}
    for low, high in pairwise(sorted(values - {None}, key=thresholds.position)):
        if thresholds.position(low) < thresholds.position(high):
            found = thresholds.between(low, high)
            # A constant on the left is in the lower band. No date is listed as being so.
            own = [each for each in found if each.is_inclusive == (position == 0)] or found
            yield from (_at(position, each.value) for each in own[:_FEW])
            yield _at(position, (low, high)[position])


def _units(use: Use) -> list[str]:
    return list(UNIT_COSTS) if use.args[2] is UNKNOWN else [use.args[2]]


def _counts(uses: Sequence[Use]) -> Iterator[Row]:
    """The times up to the outputs' dates, and small counts for outputs that show part of one."""
    units = _units(uses[0])
    for use, unit in product(_having(uses, 0)[:_FEW], units):
        for goal in sorted(moments_in((_text(use),))):
            count = time_between.function(use.args[0], goal, "day" if unit == "week" else unit)
            if count is not NO_OUTPUT:
                yield UNKNOWN, int(count) // (7 if unit == "week" else 1), unit
    for count, sign, unit in product(range(1, _MOST_STEPS + 1), (1, -1), units):
        yield UNKNOWN, sign * count, unit


def _fixed_days(position: int, uses: Sequence[Use]) -> Iterator[Row]:
    """The days that lie as far from the rows' dates as the outputs say."""
    for use in _having(uses, 1 - position):
        for count, unit in product(_numbers(use), _units(use)):
            day = shift_date.function(use.args[1 - position], count if position else -count, unit)
            if day is not NO_OUTPUT:
                yield *_at(position, day), unit


def _times(uses: Sequence[Use]) -> Iterator[Row]:
    shown = sorted(moments_in((_text(uses[0]),)))
    return ((UNKNOWN, moment._replace(known="HMS")) for moment in shown if "H" in moment.known)


def _zones(uses: Sequence[Use]) -> Iterator[Row]:
    """The common zones come first. Pairs of the others are too many."""
    yield from ((UNKNOWN, *pair) for zone in ZONES for pair in (("UTC", zone), (zone, "UTC")))
    is_one_known = _having(uses, 1) or _having(uses, 2)
    pairs = ((zone, zone) for zone in _all_zones()) if is_one_known else permutations(ZONES, 2)
    yield from ((UNKNOWN, *pair) for pair in pairs)


@cache
def _all_zones() -> list[str]:
    """Those with a region, since some other names stand for this machine's own zone."""
    return sorted(zone for zone in available_timezones() if "/" in zone)
