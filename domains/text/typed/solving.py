"""Searches for outputs that are numbers. Unlike texts, those show no format and no precision."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from decimal import Decimal

from synthmill.domains.text.language import Text
from synthmill.domains.text.operators.choices.branching import with_texts
from synthmill.domains.text.operators.concat import concat, constant_text
from synthmill.domains.text.operators.numbers.units import convert
from synthmill.domains.text.operators.numbers.writing import format_number
from synthmill.domains.text.operators.origins import calls_in
from synthmill.domains.text.typed.cells import is_inexact
from synthmill.domains.text.wrapping import all_of
from synthmill.search.core.best_first import ByExample
from synthmill.search.core.budget import Reason
from synthmill.search.core.solver import Outcome, Run, Solver
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import Call, Const, Expr

_ALL_DECIMALS = Const("0.*")
_ARITHMETIC = "add", "subtract", "multiply", "divide"
_MOST_DECIMALS, _MOST_DIGITS = 9, 11


def for_numbers(
    solver: Solver, instance: ByExample, run: Run
) -> Generator[Expr, None, Outcome | None]:
    """A solver around another. Its programs round only if an example shows that they must."""
    language, problem = instance.language, instance.problem(run)
    assert isinstance(language, Text)

    def fits(program: Expr) -> bool:
        values = language.term(program, problem.inputs).values
        return all(map(language.meets, values, problem.outputs))

    exact = list(filter(fits, _exact(language, problem)))
    # Two constants fit any two examples. Only floats are precise enough to fix one from one.
    most = max(len(set(problem.outputs)) - 1, language.output_type == "float")
    most = min([most, *map(_constants, exact)])
    exact = [each for each in exact if _constants(each) == most]
    yield from exact
    if exact and any(map(is_inexact, problem.outputs)):
        return Outcome(Reason.ENOUGH)
    found, outcome = all_of(solver(instance, run))
    whole = [own if fits(own := with_texts(each, _unrounded)) else each for each in found]
    yield from (each for each in whole if not (exact and _writes_digits(each)))
    return Outcome(Reason.ENOUGH) if exact and outcome and outcome.is_complete else outcome


def _exact(language: Text, problem: Problem) -> Iterator[Expr]:
    """The formulas for the outputs with all their decimals, since 7.5 stands for 7.500000000."""
    if all(problem.outputs):
        numbers = list(map(Decimal, problem.outputs))
        digits = 1 + max(number.adjusted() for number in numbers)
        places = max(min(_MOST_DECIMALS, _MOST_DIGITS - digits), 0)
        padded = replace(problem, outputs=tuple(f"{number:.{places}f}" for number in numbers))
        for formula in language.computed(padded, False).numbers:
            yield format_number.call(formula, _ALL_DECIMALS)


def _constants(formula: Expr) -> int:
    """How many were chosen to fit, units included. Those of a percentage weren't."""
    operands = (
        arg for call in calls_in(formula) if call.operator in _ARITHMETIC for arg in call.args
    )
    factors = sum(call.operator == convert.name for call in calls_in(formula))
    return factors + sum(isinstance(e, Const) and e.value not in (1, 100) for e in operands)


def _unrounded(text: Expr) -> Expr:
    match text:
        case Call(format_number.name, (number, _)):
            return format_number.call(number, _ALL_DECIMALS)
    return text


def _writes_digits(program: Expr) -> bool:
    """A program such as `"7." + x` is the last resort for a number."""
    constants = (constant_text(piece) or "" for piece in concat.parts(program))
    return any(map(str.isdecimal, "".join(constants)))
