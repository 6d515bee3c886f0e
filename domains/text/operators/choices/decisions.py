"""Learns a decision list for the outputs, or for one part of each output.

As in FlashFill, it partitions the examples into groups that one program fits each, and then learns
the predicates that tell the groups apart.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from synthmill.domains.text.computed.labels import by_bands, by_keywords
from synthmill.domains.text.computed.sources import Sources, sources_of
from synthmill.domains.text.computed.thresholds import comparisons
from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.choices.branching import (
    CHOICE_COST,
    branches,
    conditional,
    fallback,
)
from synthmill.domains.text.operators.choices.candidates import is_rare, tests_for
from synthmill.domains.text.operators.choices.predicates import contains, empty, equals, negation
from synthmill.domains.text.operators.concat import concat, constant_text
from synthmill.domains.text.operators.graphemes import fold
from synthmill.domains.text.operators.patterns import LETTERS_OR_DIGITS
from synthmill.domains.text.shapes import likeness
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.subsearch import cheapest, fit_branch, narrowed
from synthmill.search.conditionals.cover import (
    FALLBACK_COST,
    BranchProgram,
    Examples,
    Split,
    Steps,
    cover,
    decision_list,
)
from synthmill.search.core.budget import Budget
from synthmill.search.core.space import Problem
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, Input, Row, inputs_of
from synthmill.search.program.language import Language

_MOST_BRANCHES = 8
_MOST_TESTS = 60  # How many alternative predicates are tried at each step of the decision list.
# A test for a rare word that one example has may just memorise it, so any other test comes first.
_RARE_COST = 60
# One branch may write a constant word, such as `N/A`, for a single example. With more such
# branches, a program just memorises the outputs.
MOST_INVENTIONS = 1


class _Test(NamedTuple):
    expr: Expr | None  # None stands for the test whether the branch has an output, as in `a or b`.
    is_negated: bool = False


class Fitted(NamedTuple):
    """A program for some texts."""

    expr: Expr
    variants: Sequence[Expr] = ()  # These differ from it in one predicate.
    inventions: int = 0  # How many of its branches write a constant word for a single example.
    is_guarded: bool = True  # Each of its predicates asks if a text that it copies is there.


def learn_decisions(deducer: TextDeducer, outputs: tuple[str, ...], ceiling: int) -> Fitted | None:
    """The cheapest decision list that gives these texts on the deducer's examples."""
    banded = learn_bands(deducer, outputs)
    if banded and all(outputs):
        return banded
    fitted = _learn(deducer, outputs, ceiling)
    if banded:
        # An optional field that has only a few values may fall into bands by chance.
        return fitted if fitted and _is_an_optional_copy(fitted) else banded
    if fitted and fitted.inventions <= MOST_INVENTIONS:
        return fitted
    found = by_keywords(_sources(deducer), outputs)
    labelled = [each for each in found if deducer.language.cost(each) <= ceiling]
    return Fitted(labelled[0], labelled[1:], is_guarded=False) if labelled else fitted


def learn_bands(deducer: TextDeducer, outputs: tuple[str, ...]) -> Fitted | None:
    """If the order of a number explains the labels, any test of its digits does so by chance."""
    found = by_bands(_sources(deducer), outputs)
    return Fitted(found[0], found[1:], is_guarded=False) if found else None


def _is_an_optional_copy(fitted: Fitted) -> bool:
    return fitted.is_guarded and any(inputs_of(text) for _, text in branches(fitted.expr))


def _sources(deducer: TextDeducer) -> Sources:
    problem = deducer.problem
    return sources_of(deducer.language, problem.inputs, problem.sample, problem.budget)


def _learn(deducer: TextDeducer, outputs: tuple[str, ...], ceiling: int) -> Fitted | None:
    problem = replace(deducer.problem, outputs=outputs)
    literals = tuple(deducer.context.literals)
    splits = _splits(deducer.language, problem.inputs, literals, problem.sample, problem.budget)
    if not splits:
        return None
    fit = partial(_fit, deducer, problem)
    found = cover(len(outputs), fit, partial(_likeness, problem), ceiling - CHOICE_COST)
    steps = decision_list(found, splits, CHOICE_COST, _MOST_BRANCHES, problem.budget)
    if len(steps) < 2:
        return None
    programs = [branch.term.expr for branch, _ in steps]
    options = [_tests_at(problem, steps[place:], splits) for place in range(len(steps) - 1)]
    firsts = [some[0] for some in options]
    variants = [
        _chain([*firsts[:place], test, *firsts[place + 1 :]], programs)
        for place, some in enumerate(options if problem.probes else ())
        for test in some[1:_MOST_TESTS]
    ]
    is_guarded = all(_guards_a_copy(problem, test.expr, steps) for test in firsts)
    return Fitted(_chain(firsts, programs), variants, _inventions(outputs, steps), is_guarded)


@cached(16)
def _splits(
    language: Language,
    rows: tuple[Row, ...],
    literals: tuple[str, ...],
    sample: tuple[Row, ...],
    budget: Budget,
) -> list[Split[_Test]]:
    """The predicates that split the examples, and their negations, cheapest first."""
    every, splits = frozenset(range(len(rows))), []
    compared = comparisons(sources_of(language, rows, sample, budget))
    for expr in dict.fromkeys([*tests_for(rows, literals, sample), *compared]):
        budget.check()
        term = language.term(expr, rows)
        holds = frozenset(index for index in every if term.values[index])
        if holds and holds != every and NO_OUTPUT not in term.values:
            cost = term.cost + _RARE_COST * (len(holds) == 1 and is_rare(expr, sample))
            splits.append(Split(_Test(expr), cost, holds))
            splits.append(Split(_Test(expr, is_negated=True), cost + 1, every - holds))
    return sorted(splits, key=lambda split: split.cost)


def _fit(
    deducer: TextDeducer, whole: Problem, examples: Examples, ceiling: int
) -> BranchProgram | None:
    """The cheapest branch for some examples, with how it behaves on all of them.

    Its cost includes the ranker's penalties, so that one branch that fits two groups by chance
    doesn't displace two plain ones.
    """
    language, part = deducer.context.language, narrowed(whole, sorted(examples))
    if any(part.outputs) and not all(part.outputs):
        return None
    plausible = fit_branch(deducer, part, ceiling)
    if (term := plausible or cheapest(deducer, part, ceiling)) is None:
        return None
    score = round(language.ranker.score(part, term))
    term = language.term(term.expr, whole.inputs).at_cost(score)
    fits = (index for index, expected in enumerate(whole.outputs) if term.values[index] == expected)
    defined_on = (index for index, value in enumerate(term.values) if value is not NO_OUTPUT)
    return BranchProgram(term, frozenset(fits), frozenset(defined_on), plausible is None)


def _likeness(problem: Problem, a: int, b: int) -> float:
    rows, outputs = problem.inputs, problem.outputs
    return likeness((*rows[a], outputs[a]), (*rows[b], outputs[b]))


def _inventions(outputs: Sequence[str], steps: Steps) -> int:
    """How many branches for a single example write words of their own, or copy nothing."""
    shared = set.intersection(*(set(_words(output)) for output in outputs if output))
    inventions = 0
    for text in (branch.term.expr for branch, taken in steps if len(taken) == 1):
        constants = " ".join(constant_text(part) or "" for part in concat.parts(text))
        inventions += not shared.issuperset(_words(constants)) or bool(constant_text(text))
    return inventions


def _tests_at(problem: Problem, steps: Steps, splits: Sequence[Split[_Test]]) -> list[_Test]:
    """The predicates that hold on the first step's examples and no later step's, cheapest first.

    If some ask whether the text that a branch copies is there at all, only those are given.
    """
    (branch, taken), *later = steps
    rest = frozenset().union(*(examples for _, examples in later))
    found = [(s.cost, s.test) for s in splits if s.holds >= taken and s.holds.isdisjoint(rest)]
    if reasons := [test for _, test in found if _guards_a_copy(problem, test.expr, steps)]:
        return reasons
    if branch.defined_on.isdisjoint(rest):
        found.append((FALLBACK_COST, _Test(None)))
    if len(later) == 1 and later[0][0].defined_on.isdisjoint(taken):
        found.append((FALLBACK_COST, _Test(None, is_negated=True)))
    found.sort(key=itemgetter(0))
    return [test for cost, test in found if cost < found[0][0] + _RARE_COST / 2]


def _guards_a_copy(problem: Problem, test: Expr | None, steps: Steps) -> bool:
    """Whether the test asks if there is anything new to copy.

    It is for an empty cell that a branch reads, a repeated cell, or a key whose value is written.
    """
    match test:
        case Call(empty.name, (Input(column),)):
            return any(column in inputs_of(branch.term.expr) for branch, _ in steps)
        case Call(equals.name, (Input(), Input())):
            return True
        case Call(contains.name, (Input(column), Const(str(key)))) if _is_a_key(key):
            pairs = zip(problem.inputs, problem.outputs, strict=True)
            values = [(row[column].partition(key)[2], o) for row, o in pairs if key in row[column]]
            return all(_words(value)[:1] in ([w] for w in _words(o)) for value, o in values)
    return False


def _is_a_key(literal: str) -> bool:
    return literal[0].isalpha() and literal[-1] in "=:"


def _words(text: str) -> list[str]:
    return LETTERS_OR_DIGITS.findall(fold(text))


def _chain(tests: Sequence[_Test], programs: Sequence[Expr]) -> Expr:
    """Nests the programs under their predicates, each in the `else` of the one before."""
    if not tests:
        return programs[0]
    (test, is_negated), first, rest = tests[0], programs[0], _chain(tests[1:], programs[1:])
    if is_negated and len(tests) == 1:
        first, rest = rest, first
    elif is_negated and test:
        test = negation.call(test)
    return conditional.call(test, first, rest) if test else fallback.call(first, rest)
