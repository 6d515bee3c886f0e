"""Arithmetic on numbers that were read, and the witness functions for its usual constants."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Context, Decimal
from itertools import product

from synthmill.domains.text.operators.numbers.exact import (
    EXACT,
    MODES,
    MOST_DIGITS,
    Amount,
    distance,
    from_amount,
    steps_in,
    tidy,
    to_amount,
)
from synthmill.domains.text.operators.numbers.reading import values_in
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.specs import NUMBER, Near, on_one_example
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, NoOutput
from synthmill.search.program.operators import Operator, operator, priced_by_literals

ARITHMETIC_COST = 14
_DIVISION_COST = 20
_UNIT_COST = 16  # The cost of a factor that converts units, and is not a power of ten.
_MODE_COSTS = {"nearest": 0, "down": 2, "up": 3, "inward": 5, "outward": 6}
_STEP_COSTS = {"1": 0, "5": 2, "25": 5, "2": 7, "15": 9, "3": 11, "6": 11, "12": 11}
_POWERS = {100: 0, 1000: 0, 10**6: 1, 10: 3, 10**9: 3, 10**4: 4, 10**5: 5, 10**7: 6, 10**8: 6}
# These are the ratios between common units of time, length, weight and bytes.
_UNITS = 60, 3600, 24, 12, 7, 16, 1024, 1024**2, 1024**3, 1440, 86400, 365, 2
_DIVISORS = 60, 3600, 12, 24, 100, 1000, 7, 16, 86400, 1440, 60_000
FACTORS = _POWERS | {unit: _UNIT_COST + place // 2 for place, unit in enumerate(_UNITS)}
_ENDLESS = Context(prec=MOST_DIGITS + 10)
QUOTIENT_PLACES = 12  # A quotient that never ends is rounded to this many places.
_PLACES = Decimal(f"1e-{QUOTIENT_PLACES}")
_LARGEST_EXPONENT = 5 * MOST_DIGITS  # Repeated products would otherwise grow without a limit.
_CONSTANT_COST, _FIGURE_COST = 16, 7

Operand = Decimal | Amount


def step_cost(step: Amount) -> int:
    decimals = len(str(step).partition(".")[2])
    return _STEP_COSTS.get(_figures(str(step)), 20) + 2 * max(decimals - 2, 0) + (decimals > 1)


def is_usual_step(step: Amount) -> bool:
    return _figures(str(step)) in ("1", "5", "25")


def is_round(step: Decimal) -> bool:
    return _figures(f"{step:f}") in _STEP_COSTS


def _figures(number: str) -> str:
    """The significant digits of a number."""
    return number.strip("-0.").replace(".", "")


def constant_cost(amount: Amount) -> int:
    """The cost of a constant that is solved for, which grows with its significant digits."""
    digits = _figures(str(amount).removeprefix("1."))  # 1.08 is a rate of 8%.
    return (
        _CONSTANT_COST + _FIGURE_COST * len(digits) - _FIGURE_COST // 2 * digits[1:].endswith("5")
    )


def _price(usual: dict[int, int]) -> Callable[[Expr, Expr], int]:
    def price(*operands: Expr) -> int:
        constants = (each.value for each in operands if isinstance(each, Const))
        return ARITHMETIC_COST + sum(usual.get(c, constant_cost(c)) for c in constants)

    return price


def _apply(
    function: Callable[[Decimal, Decimal], Decimal], a: Operand, b: Operand
) -> Decimal | NoOutput:
    first, second = from_amount(a), from_amount(b)
    if first is None or second is None:
        return NO_OUTPUT
    result = function(first, second)
    is_usable = result.is_finite() and (not result or abs(result.adjusted()) <= _LARGEST_EXPONENT)
    return tidy(result) if is_usable else NO_OUTPUT


def _divisor_price(divisor: Amount) -> int:
    return _DIVISION_COST + (_DIVISORS.index(divisor) if divisor in _DIVISORS else 12)


@operator(
    priced_by_literals(lambda s, mode: ARITHMETIC_COST + step_cost(s) + _MODE_COSTS.get(mode, 0)),
    name="round",
)
def round_to(number: Decimal, step: Amount, mode: str) -> Decimal | NoOutput:
    size = from_amount(step)
    if not size or size < 0 or mode not in MODES:
        return NO_OUTPUT
    return tidy(EXACT.multiply(steps_in(number, size, mode), size))


@operator(_price({1: 4}))
def add(a: Operand, b: Operand) -> Decimal | NoOutput:
    return _apply(EXACT.add, a, b)


@operator(_price({1: 4}))
def subtract(a: Operand, b: Operand) -> Decimal | NoOutput:
    return _apply(EXACT.subtract, a, b)


@operator(_price(FACTORS | {-1: 8}))
def multiply(a: Operand, b: Operand) -> Decimal | NoOutput:
    return _apply(EXACT.multiply, a, b)


@operator(_price(FACTORS | {-1: 8}))
def divide(a: Operand, b: Operand) -> Decimal | NoOutput:
    return _apply(_divided, a, b)


def _divided(number: Decimal, by: Decimal) -> Decimal:
    if not by:
        return Decimal("NaN")
    result = _ENDLESS.divide(number, by)
    is_exact = EXACT.multiply(result, by) == number
    return result if is_exact else result.quantize(_PLACES, context=EXACT)


@operator(ARITHMETIC_COST // 2)
def significant(number: Decimal, digits: int) -> Decimal | NoOutput:
    """Rounds to so many significant digits."""
    if not 0 < digits <= MOST_DIGITS:
        return NO_OUTPUT
    return tidy(Context(prec=digits, rounding=EXACT.rounding).plus(number))


@operator(priced_by_literals(_divisor_price))
def quotient(number: Decimal, divisor: Amount) -> Decimal | NoOutput:
    by = from_amount(divisor)
    return EXACT.divide_int(number, by) if by else NO_OUTPUT


@operator(priced_by_literals(_divisor_price))
def remainder(number: Decimal, divisor: Amount) -> Decimal | NoOutput:
    """The remainder has no sign, since it is written after the quotient, which has the sign."""
    by = from_amount(divisor)
    return EXACT.remainder(number, by).copy_abs() if by else NO_OUTPUT


@operator(ARITHMETIC_COST, name="abs")
def absolute(number: Decimal) -> Decimal:
    return number.copy_abs()


def _roundings(number: Decimal, constraint: Near) -> Iterator[tuple[Amount, str]]:
    """The steps that divide the required value and are large enough to reach it, in every mode."""
    gap, finest = distance(number, constraint.value), constraint.within.adjusted() + 1
    top = max(number.adjusted() + 1, finest)
    for places, digits in product(range(max(finest - 2, gap.adjusted() - 1), top + 1), _STEP_COSTS):
        step = Decimal(digits).scaleb(places, EXACT)
        is_common = digits in ("1", "5", "25", "2") or places == 0 or (digits, places) == ("3", 1)
        if (
            is_common
            and gap < step
            and not EXACT.remainder(constraint.value, step)
            and step.adjusted() <= top
        ):
            yield from ((to_amount(step), mode) for mode in MODES)


def _factors(number: Decimal, constraint: Near) -> Iterator[tuple[Amount]]:
    """Proposes no factor to turn a nonzero number into zero, since any large divisor fits."""
    return ((factor,) for factor in [*FACTORS, -1] if constraint.value or not number)


def _divisors(number: Decimal, constraint: Near) -> Iterator[tuple[Amount]]:
    return ((divisor,) for divisor in _DIVISORS)


# For each operator, a function that proposes the further arguments which may turn a number into the
# required value.
ARGUMENTS: dict[Operator, Callable[[Decimal, Near], Iterable[tuple[Amount, ...]]]] = {
    round_to: _roundings,
    multiply: _factors,
    divide: _factors,
    quotient: _divisors,
    remainder: _divisors,
    absolute: lambda number, constraint: [()],
}


def arithmetic_witness(
    operation: Operator, deducer: TextDeducer, spec: Spec, ceiling: int
) -> Iterator[Case]:
    """Tries the operation on each number in the first example's row."""
    constraint = spec.constraints[0]
    assert isinstance(constraint, Near)
    for number in values_in(deducer.rows[0]):
        deducer.problem.budget.check()
        for args in ARGUMENTS[operation](number, constraint):
            value = operation.function(number, *args)
            # If the only example is unchanged by the operation, there is no evidence for it.
            if (
                value is not NO_OUTPUT
                and constraint.accepts(value)
                and (value != number or len(spec.constraints) > 1)
            ):
                yield _reading(spec, number), *map(deducer.literal, args)


def middle_unit_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    """The witness function for `remainder` of a `quotient`, as for the minutes in some seconds."""
    constraint = spec.constraints[0]
    for number in values_in(deducer.rows[0]):
        for inner, outer in (60, 60), (3600, 24), (60, 24), (1000, 60), (60_000, 60):
            if constraint.accepts(remainder.function(quotient.function(number, inner), outer)):
                for read in deducer.terms(_reading(spec, number), ceiling):
                    whole = deducer.call(quotient, read, deducer.literal(inner))
                    yield whole, deducer.literal(outer)


def _reading(spec: Spec, number: Decimal) -> Spec:
    """A spec for reading exactly this number in the first example."""
    return on_one_example(NUMBER, spec, 0, Near(number, Decimal(0)))
