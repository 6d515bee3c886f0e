"""Runs the search recursively on other examples: those of one branch, or the items of a loop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import inf

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.choices.branching import Path, branches, routes, texts_run
from synthmill.domains.text.operators.concat import concat, join
from synthmill.domains.text.operators.costs import JOIN_COST
from synthmill.domains.text.ranking.weights import WEIGHTS
from synthmill.domains.text.solver.context import (
    RankedLanguage,
    TextContext,
    TextDeducer,
    word_cut_points,
)
from synthmill.domains.text.solver.specs import PIECE, TEXT
from synthmill.search.core.best_first import astar, search
from synthmill.search.core.budget import Reason, Spent
from synthmill.search.core.frontier import LocalFrontier
from synthmill.search.core.policy import Policy
from synthmill.search.core.ranker import rank
from synthmill.search.core.space import Problem
from synthmill.search.deduction.deducer import Deducer
from synthmill.search.deduction.space import DeductiveSpace
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import Expr, Row, Term
from synthmill.search.program.language import Language

# A search for one concatenation is limited in nodes, so that no clock decides its answer.
_NODES_PER_CUT_POINT = 20
LEAST_NODES = 120


@dataclass
class _Memo:
    """What earlier searches found out about one problem."""

    searched_below: int = 0  # The highest ceiling of a search that ended or gave up.
    term: Term | None = None
    plausible: list[Term] | None = None  # What `_plausible` gave, once it has run.


@cached(1024)
def _memo(
    inputs: tuple[Row, ...], outputs: tuple[str, ...], sample: tuple[Row, ...], is_coarse: bool
) -> _Memo:
    return _Memo()


def narrowed(problem: Problem, examples: Sequence[int], probes: Sequence[int] = ()) -> Problem:
    """The problem with only these examples and probes, given by their indexes."""
    return replace(
        problem,
        inputs=tuple(problem.inputs[index] for index in examples),
        outputs=tuple(problem.outputs[index] for index in examples),
        probes=tuple(problem.probes[index] for index in probes),
        weights=tuple(problem.weights[index] for index in probes),
        keep=1,
    )


def branch_problems(
    language: Language, problem: Problem, choice: Expr
) -> Iterator[tuple[Path, Expr, Problem]]:
    """Each branch that has an example, with the examples and the probes that take it."""
    shown, paths = len(problem.inputs), routes(language, choice, problem.rows)
    for path, branch in branches(choice):
        examples = [index for index, taken in enumerate(paths[:shown]) if taken == path]
        probes = [index for index, taken in enumerate(paths[shown:]) if taken == path]
        if examples:
            yield path, branch, narrowed(problem, examples, probes)


def text_problems(
    language: Language, problem: Problem, choice: Expr
) -> Iterator[tuple[Expr, Problem]]:
    """Each part without a choice, with the rows that run it and what it gives on those examples."""
    shown = len(problem.inputs)
    runs = [list(texts_run(language, choice, row)) for row in problem.rows]
    for text in dict.fromkeys(text for own in runs[:shown] for text in own):
        examples = [index for index, own in enumerate(runs[:shown]) if text in own]
        probes = [index for index, own in enumerate(runs[shown:]) if text in own]
        part = narrowed(problem, examples, probes)
        yield text, replace(part, outputs=language.term(text, part.inputs).values)


@cached(4)
def _given_up(sample: tuple[Row, ...]) -> list[frozenset[tuple[Row, str]]]:
    """The sets of a task's examples for which a search ran out of nodes with no concatenation."""
    return []


def _examples(problem: Problem) -> frozenset[tuple[Row, str]]:
    return frozenset(zip(problem.inputs, problem.outputs, strict=True))


def give_up(problem: Problem) -> None:
    """Shortens the task's later searches on these examples, and on any that include them."""
    _given_up(problem.sample).append(_examples(problem))


def most_nodes(problem: Problem) -> int:
    """How long to look for one concatenation for several examples, where a choice would also do.

    If some of them have had that search in vain, more of them only get a short one.
    """
    if any(map(_examples(problem).issuperset, _given_up(problem.sample))):
        return LEAST_NODES
    cut_points = max(len(word_cut_points(output)) for output in problem.outputs)
    return LEAST_NODES + _NODES_PER_CUT_POINT * cut_points


def cheapest(
    parent: TextDeducer, problem: Problem, ceiling: int, is_coarse: bool = False
) -> Term | None:
    """The cheapest concatenation for a problem with no probes, if it costs less than the ceiling.

    If `is_coarse`, it has no loop, and its pieces cut no word of the output. A search on several
    examples gives up after `most_nodes`, and then only tries what takes little work.
    """
    memo = _memo(problem.inputs, problem.outputs, problem.sample, is_coarse)
    if memo.term is None and memo.searched_below < ceiling:
        conversions = [c for c in parent.context.conversions if not (is_coarse and c.is_loop)]
        cut_points = word_cut_points(problem.outputs[0]) if is_coarse else None
        context = TextContext(
            parent.context.language, conversions, problem, cut_points, is_part=True
        )
        deducer = Deducer(parent.language, parent.grammar, context, problem)
        space = DeductiveSpace(deducer, Spec.exactly(TEXT, problem.outputs))
        frontier = LocalFrontier(problem)
        frontier.limit = ceiling
        budget = problem.budget
        nodes = inf if len(problem.inputs) == 1 else most_nodes(problem)
        reason = search(space, frontier, astar, Policy(), budget, "optimal", nodes)
        gave_up = reason is Reason.ENOUGH and budget.nodes < budget.last_node
        if reason is not Reason.EXHAUSTED and not gave_up:
            raise Spent(reason)
        memo.searched_below = ceiling
        memo.term = next(iter(frontier.programs), None)
        if gave_up and memo.term is None and not is_coarse:
            give_up(problem)
            memo.term = _one_piece(deducer, ceiling) or between_marks(parent, problem, ceiling)
    return memo.term if memo.term and memo.term.cost < ceiling else None


def _one_piece(deducer: TextDeducer, ceiling: int) -> Term | None:
    spec = Spec.exactly(PIECE, deducer.problem.outputs)
    return next((term for term in deducer.terms(spec, ceiling) if term.cost < ceiling), None)


def between_marks(parent: TextDeducer, problem: Problem, ceiling: int) -> Term | None:
    """Cuts the outputs at the separators that they all have equally often, and fits each part.

    These searches are small, since they need not find where each example's pieces meet.
    """
    first, *others = problem.outputs
    marks = {
        c for c in first if not c.isalnum() and all(o.count(c) == first.count(c) for o in others)
    }
    runs = [["".join(run) for _, run in groupby(o, marks.__contains__)] for o in problem.outputs]
    if len(set(map(len, runs))) > 1 or len(runs[0]) < 2:
        return None
    pieces: list[Expr] = []
    for texts in zip(*runs, strict=True):
        part = replace(problem, outputs=texts, probes=(), weights=(), keep=1)
        if (term := cheapest(parent, part, ceiling)) is None:
            return None
        pieces += concat.parts(term.expr)
        ceiling -= term.cost + JOIN_COST
    return parent.language.term(join(pieces), problem.rows)


def fit_branch(parent: TextDeducer, problem: Problem, ceiling: int) -> Term | None:
    """Like `cheapest`, but rejects a program that fits its only example by chance."""
    term = cheapest(parent, problem, ceiling)
    if term is None or len(problem.inputs) > 1:
        return term
    memo = _memo(problem.inputs, problem.outputs, problem.sample, False)
    if memo.plausible is None:
        memo.plausible = _plausible(parent.context.language, problem, term)
    return next(iter(memo.plausible), None)


def _plausible(language: RankedLanguage, problem: Problem, term: Term) -> list[Term]:
    """The term, or its best alternative if it fits by chance. Empty if that does too."""

    def is_chance(term: Term) -> bool:
        return language.ranker.score(problem, term) >= term.cost + WEIGHTS["fits by chance"]

    if not is_chance(term):
        return [term]
    alternatives = language.alternatives(problem, [term], language.ranker, Policy())
    terms = [term, *(language.term(alternative, problem.rows) for alternative in alternatives)]
    best, _ = rank(problem, terms, language.ranker)[0]
    return [] if is_chance(best) else [best]
