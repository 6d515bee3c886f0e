"""Ranks the programs that fit the examples, and says which rows to doubt."""

from collections.abc import Hashable, Sequence
from math import log2
from random import Random
from typing import Any

from synthmill.domains.functional.operators.library import constant_cost
from synthmill.domains.functional.operators.values import Tree
from synthmill.search.core.ranker import Ranker
from synthmill.search.core.space import Problem
from synthmill.search.diagnostics.checks import RowChecker
from synthmill.search.diagnostics.survey import (
    DIFFERS,
    DISAGREE,
    Survey,
    Trait,
    TraitReader,
    Traits,
)
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Const,
    Expr,
    Row,
    Term,
    inputs_of,
    walk,
)
from synthmill.search.program.values import atoms

_NO_OUTPUT_PENALTY, _UNUSED_INPUT_PENALTY = 4, 1.5
# These bound the ratio of a program's bits to the examples' bits, which scales the search.
_LEAST_RATIO = 0.7  # A program that is surely right may still be longer than it need be.
_MOST_RATIO = 3  # Where nearly anything fits, a longer search tells no more.
_MARGIN = 2  # An alternative counts if it scores at most so much worse than the best.
_NO_FIT = "the program doesn't fit this row"
_BY_CHANCE = "the program is long for so few examples, and may fit them by chance"


class FunctionalRanker(Ranker):
    """Scores by cost, with penalties for failing on the task's other rows and for unused inputs."""

    def score(self, problem: Problem, term: Term) -> float:
        probes = zip(problem.weights, term.values[len(problem.inputs) :], strict=True)
        fails = any(weight and value is NO_OUTPUT for weight, value in probes)
        unused = len(problem.inputs[0]) - len(inputs_of(term.expr))
        return term.cost + _NO_OUTPUT_PENALTY * fails + _UNUSED_INPUT_PENALTY * min(unused, 1)


class _Shapes(TraitReader):
    def __call__(self, row: Row, output: Any) -> list[Traits]:
        name = _NO_FIT if output is NO_OUTPUT else _BY_CHANCE
        return [Traits([Trait(None, name, repr(tuple(map(shape, row))))])]


class FunctionalChecker(RowChecker):
    """It has no learned model, so each of its reasons for doubt is enough to ask about."""

    def traits(self, program: Expr) -> TraitReader:
        return _Shapes()

    def hazards(self, survey: Survey) -> dict[Trait, float]:
        examples = [(example.inputs, example.output) for example in survey.support.given[:100]]
        examples += [(row, survey.outputs[row]) for row in survey.answered]
        is_by_chance = _description_length(survey.support.program.expr) > evidence(examples)

        def counts(trait: Trait) -> bool:
            if isinstance(trait.site, int):
                is_close = survey.alternatives[trait.site].gap <= _MARGIN
                return trait.name == DIFFERS and is_close and survey.is_new(trait)
            is_open = not set(survey.answered).issuperset(survey.rows_with(trait))
            return survey.is_new(trait) if trait.name == _NO_FIT else is_by_chance and is_open

        return dict.fromkeys(filter(counts, survey.counts), 1.0)

    def reason(self, trait: Trait) -> str:
        return DISAGREE if trait.name == DIFFERS else trait.name


def improvement_budget(problem: Problem, program: Term) -> float:
    """Returns the work that a search spends on finding a cheaper program than this one.

    The number of cheaper programs grows exponentially with its cost. They matter more where the
    examples are weak evidence for it.
    """
    examples = list(zip(problem.inputs, problem.outputs, strict=True))
    ratio = min(
        max(_description_length(program.expr) / (evidence(examples) + 1), _LEAST_RATIO), _MOST_RATIO
    )
    branches = any(isinstance(part, Call) and part.operator == "if" for part in walk(program.expr))
    return float(4000 * 1.25**program.cost * ratio**1.25 * (3 if branches else 1))


def _description_length(program: Expr) -> float:
    """Estimates a program's bits. A branch counts extra, since it can fit an example by itself."""
    parts = list(walk(program))
    constants = sum(constant_cost(part.value) for part in parts if isinstance(part, Const))
    calls = [part.operator for part in parts if isinstance(part, Call)]
    return 1.5 * constants + 3.5 * len(calls) + 10 * calls.count("if")


def evidence(examples: Sequence[tuple[Row, Any]]) -> float:
    """Estimates the bits in the outputs. An atom that also occurs in the inputs takes few."""
    bits = 0.0
    for row, output in examples[:100]:
        given, own = set(atoms(row)), list(atoms(output))
        bits += log2(1 + len(own))
        for atom in set(own):
            is_new = type(atom) is int and atom not in given
            bits += 2 + log2(1 + abs(atom)) if is_new else type(atom) is not bool
    return bits


def shape(value: Any) -> Hashable:
    if isinstance(value, Tree):
        return min(len(value[1]), 2) if value else None
    if isinstance(value, tuple):
        return min(len(value), 3), any(item == () for item in value), _is_negative(value)
    return _is_negative(value)


def _is_negative(value: Any) -> bool:
    return any(type(atom) is int and atom < 0 for atom in atoms(value))


def invented_rows(rows: Sequence[Row]) -> list[Row]:
    """Returns the rows with other numbers, and then with one item more or less in each list."""
    random = Random(0)

    def varied(value: Any, change: int) -> Any:
        if isinstance(value, Tree):
            return Tree(varied(part, 0) for part in value)
        if not isinstance(value, tuple):
            return value + random.randint(-2, 4) if type(value) is int else value
        items = [varied(item, 0) for item in value]
        # Two items may be a pair, whose order and length must stay.
        if len(items) != 2:
            random.shuffle(items)
            items = items[1:] if change < 0 else items + items[:change]
        return tuple(items)

    changes = 0, 1, -1
    made = (tuple(varied(value, change) for value in row) for change in changes for row in rows)
    return [row for row in dict.fromkeys(made) if row not in rows]
