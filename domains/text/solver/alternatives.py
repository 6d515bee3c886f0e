"""Finds alternatives to the cheapest program, for the ranker to choose from.

This is a second, narrower search, in which each piece costs its score under the ranker.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from synthmill.domains.text.operators.choices.branching import is_choice, with_texts
from synthmill.domains.text.operators.concat import concat, constant_text
from synthmill.domains.text.operators.graphemes import fold
from synthmill.domains.text.operators.origins import is_copy, is_cut
from synthmill.domains.text.solver.context import (
    RankedLanguage,
    TextContext,
    TextDeducer,
    word_cut_points,
)
from synthmill.domains.text.solver.grammar import CHOICES, CONVERSIONS, GRAMMAR
from synthmill.domains.text.solver.specs import COLUMN, CUT, PART, PIECE, PROGRAM, TEXT
from synthmill.domains.text.solver.subsearch import text_problems
from synthmill.domains.text.solver.variants import (
    as_plain,
    other_kinds,
    with_constants,
    with_padding,
)
from synthmill.search.core.best_first import astar, search
from synthmill.search.core.budget import Reason, Spent
from synthmill.search.core.frontier import LocalFrontier
from synthmill.search.core.policy import Policy
from synthmill.search.core.ranker import Ranker, rank
from synthmill.search.core.space import Problem
from synthmill.search.deduction.deducer import Deducer, Rules
from synthmill.search.deduction.scoring_deducer import ScoringDeducer
from synthmill.search.deduction.space import DeductiveSpace, Screen
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import NO_OUTPUT, Expr, Term
from synthmill.search.program.language import Language

# No result depends on finding every alternative, so their search has a limit. It counts nodes and
# not time, which keeps the answer the same on every machine.
_NODES_PER_CUT_POINT = 100
_MARGIN = 6  # How much worse than the best an alternative may score.
_ALTERNATIVES_PER_RULE = 6
_ALTERNATIVES_IN_DOUBT = 5  # How many are kept if unlabelled rows could tell them apart.
_ALTERNATIVES_OF_A_CLASH = 12  # How many are kept if the best pieces score badly together.
_MAX_FIELD_COST = 12  # The cost of the first or the last field, by a plain delimiter or token.
_BAD_PENALTY = (
    12  # Below this penalty, a program that gives no output on some rows could not score better.
)


class ScreeningPolicy(Policy, ABC):
    """A policy that also prunes branches in the search for alternatives."""

    @abstractmethod
    def screen(self, context: TextContext, known: Term, pieces: Sequence[Term]) -> Screen | None:
        """A filter for the branches that may give an alternative to the `known` program.

        The `cost` of that program and of its pieces holds their scores.
        """


class _NearBest(LocalFrontier):
    """Keeps the best few programs, and beyond those only the ones within a margin of the best."""

    def __init__(self, problem: Problem, least: int, margin: int) -> None:
        super().__init__(problem)
        self._least, self._margin = least, margin
        # Every conditional and lookup that was found, whatever its score.
        self.choices: list[Term] = []

    def record(self, program: Term) -> None:
        super().record(program)
        if is_choice(program.expr):
            self.choices.append(program)
        if len(self.programs) >= self._least:
            near = self.programs[0].cost + self._margin + bool(self._margin)
            self.limit = min(self.limit, max(near, self.programs[self._least - 1].cost))


class AlternativeSearch:
    """The search for alternatives to the cheapest programs for one problem."""

    def __init__(
        self,
        language: RankedLanguage,
        ranker: Ranker,
        policy: Policy,
        problem: Problem,
        cheapest: list[Term],
    ) -> None:
        self._language, self._ranker, self._policy = language, ranker, policy
        self._problem, self._cheapest = problem, cheapest
        # Invented probes have no weight, and only real rows can be in doubt.
        self._has_rows = any(problem.weights)
        self._contexts: dict[frozenset[int], TextContext] = {}
        self._deducers: dict[tuple[TextContext, int, tuple[int, ...]], TextDeducer] = {}

    def find(self) -> Iterator[Expr]:
        language, problem, found = self._language, self._problem, [*self._cheapest]
        for expr in self._whole(PROGRAM):
            found.append(language.term(expr, problem.rows))
            yield expr
        if choices := [term for term in found if is_choice(term.expr)]:
            yield from self._by_branch([t.expr for t, _ in rank(problem, choices, self._ranker)])
        if self._ranker.needs_variety(problem):
            best, score = rank(problem, found, self._ranker)[0]
            yield with_padding(language, problem, best.expr)
            if not is_choice(best.expr) and not self._is_beyond_doubt(best, round(score)):
                deducer = self._deducer(1, best, may_fail=True)
                yield from other_kinds(deducer, best.expr, self._screen)

    def _whole(self, type: str) -> Iterator[Expr]:
        """Searches again for whole programs of a nonterminal, by the scores of their pieces."""
        language, problem, cheapest = self._language, self._problem, self._cheapest
        if is_choice(cheapest[0].expr):
            yield from self._other_choices()
            return
        margin = _MARGIN if self._has_rows else 0
        scores = list(map(self._score, cheapest))
        if margin and self._is_beyond_doubt(cheapest[0], scores[0]):
            margin = 0
        if not margin and len(cheapest) == problem.keep and max(scores) == cheapest[-1].cost:
            return  # The ranker has no penalty for these, and no other program costs less.

        few = max(problem.keep, _ALTERNATIVES_IN_DOUBT if margin else 1)
        frontier = _NearBest(replace(problem, keep=few), problem.keep, margin)
        known = list(map(self._by_pieces, cheapest))
        deducer = self._deducer(few, known[0], self._looks_bad(known[0]))
        best = self._search(deducer, type, frontier, known)
        yield from (term.expr for term in best + frontier.choices)
        if margin and not is_choice(best[0].expr):
            yield from as_plain(deducer, best[0].expr, self._screen)
        # Pieces that score well alone may score badly together. Only then is it worth looking at
        # many programs.
        first = language.term(best[0].expr, problem.rows)
        if (score := self._score(first)) > best[0].cost:
            yield with_constants(language, problem, first.expr, self._ranker)
            many = max(problem.keep, _ALTERNATIVES_OF_A_CLASH)
            clash = LocalFrontier(replace(problem, keep=many))
            clash.limit = score + margin
            deducer = self._deducer(many, best[0], self._looks_bad(best[0]))
            yield from (term.expr for term in self._search(deducer, type, clash, best))

    def _other_choices(self) -> Iterator[Expr]:
        """A concatenation that costs more than a choice fits by chance, so none is looked for."""
        known, spec = self._cheapest[0], Spec.exactly(PROGRAM, self._problem.outputs)
        deducer = self._deducer(_ALTERNATIVES_IN_DOUBT, known, may_fail=True)
        for rule in CHOICES:
            terms = deducer.close(spec, rule, self._score(known) + _MARGIN + 1)
            yield from (term.expr for term in terms)

    def _by_branch(self, programs: list[Expr]) -> Iterator[Expr]:
        """Searches and ranks each branch of the best choice anew, on the rows that take it."""
        language, problem, ranker = self._language, self._problem, self._ranker
        changes: dict[Expr, list[Expr]] = {}
        for text, part in text_problems(language, problem, programs[0]):
            if constant_text(text) is None:
                known = language.term(text, part.rows)
                inner = AlternativeSearch(language, ranker, self._policy, part, [known])
                pool = [known, *(language.term(expr, part.rows) for expr in inner._whole(TEXT))]
                changes[text] = [term.expr for term, _ in rank(part, pool, ranker)]

        def changed(program: Expr, texts: dict[Expr, Expr]) -> Expr:
            return with_texts(program, lambda text: texts.get(text, text))

        better = {text: ranked[0] for text, ranked in changes.items()}
        best, *others = (changed(program, better) for program in programs)
        for text, ranked in changes.items():
            others += [changed(programs[0], better | {text: other}) for other in ranked]
        # A new branch of an `or` may take other rows than the old one, so the examples are checked
        # again.
        for program in best, *others:
            if language.term(program, problem.inputs).values == problem.outputs:
                yield program

    def _search(
        self, deducer: TextDeducer, type: str, frontier: LocalFrontier, known: list[Term]
    ) -> list[Term]:
        """The programs whose pieces score best, with that score in place of their cost."""
        for term in known:
            frontier.record(term)
        spec = Spec.exactly(type, self._problem.outputs)
        space = DeductiveSpace(deducer, spec, self._screen)
        nodes = _NODES_PER_CUT_POINT * len(deducer.context.cut_points or ())
        reason = search(space, frontier, astar, Policy(), self._problem.budget, "optimal", nodes)
        if reason in (Reason.TIME, Reason.MEMORY):
            raise Spent(reason)
        return frontier.programs

    @cached_property
    def _screen(self) -> Screen | None:
        if not isinstance(self._policy, ScreeningPolicy):
            return None
        known = self._cheapest[0]
        scored = known.at_cost(self._score(known))
        return self._policy.screen(self._context(known), scored, self._scored_pieces(known))

    @cached_property
    def _grammar(self) -> Rules[TextContext]:
        """The grammar without the rules that the screen rejects everywhere.

        The screen judges only specs for whole pieces, so this is how it prunes the parts inside
        them.
        """
        if not (screen := self._screen):
            return GRAMMAR
        kept = [rule for index, rule in enumerate(GRAMMAR[PIECE]) if screen.ever_passes(index)]
        kept += GRAMMAR[COLUMN]
        return {**GRAMMAR, **{t: [r for r in GRAMMAR[t] if r in kept] for t in (PART, CUT)}}

    def _deducer(self, keep: int, known: Term, may_fail: bool) -> TextDeducer:
        """A deducer whose terms have an output on every row that the known program has one on.

        With `may_fail`, that is only required on the rows that have the shape of an example.
        """
        language, problem = self._language, self._problem
        shapes = set(map(language.shape, problem.inputs))
        needed = [
            index
            for index, (row, value) in enumerate(zip(problem.rows, known.values, strict=True))
            if value is not NO_OUTPUT and (not may_fail or language.shape(row) in shapes)
        ]
        wide = replace(problem, keep=max(_ALTERNATIVES_PER_RULE, keep))
        key = context, _, rows = self._context(known), wide.keep, tuple(needed)
        if key not in self._deducers:
            self._deducers[key] = Deducer(language, self._grammar, context, wide, rows)
        return ScoringDeducer(self._deducers[key], self._ranker, keep)

    def _context(self, known: Term) -> TextContext:
        """A context that cuts the output between words, and wherever the known program cuts it."""
        language, problem = self._language, self._problem
        first = problem.inputs[:1]
        pieces = [language.term(piece, first).values[0] for piece in concat.parts(known.expr)]
        points = frozenset({*accumulate(map(len, pieces)), *word_cut_points(problem.outputs[0])})
        if points not in self._contexts:
            others = problem.probes if self._has_rows else ()
            self._contexts[points] = TextContext(language, CONVERSIONS, problem, points, others)
        return self._contexts[points]

    def _score(self, term: Term) -> int:
        return round(self._ranker.score(self._problem, term))

    def _scored_pieces(self, program: Term) -> list[Term]:
        pieces = [program.expr] if is_choice(program.expr) else concat.parts(program.expr)
        terms = (self._language.term(piece, self._problem.rows) for piece in pieces)
        return [term.at_cost(self._score(term)) for term in terms]

    def _by_pieces(self, program: Term) -> Term:
        """The program with its pieces' penalties added to its cost, as this search scores it."""
        pieces = self._scored_pieces(program)
        penalty = sum(piece.cost - self._language.cost(piece.expr) for piece in pieces)
        return program.at_cost(program.cost + penalty)

    def _looks_bad(self, scored: Term) -> bool:
        penalty = scored.cost - self._language.cost(scored.expr)
        return self._has_rows and (penalty > _BAD_PENALTY or NO_OUTPUT in scored.values)

    def _is_beyond_doubt(self, program: Term, score: int) -> bool:
        return score == program.cost and _is_settled(self._language, self._problem, program)


def _is_settled(language: Language, problem: Problem, program: Term) -> bool:
    """Whether no alternative is likely to differ from the program on the probes.

    That is so if the probes have the examples' shapes, and each piece is a field whose text occurs
    once in its row. Any other way to select those fields gives the same on such rows, and absolute
    positions cost far more.
    """
    if not set(map(language.shape, problem.inputs)).issuperset(map(language.shape, problem.probes)):
        return False
    rows = [fold("\0".join(row)) for row in problem.inputs]
    for piece in concat.parts(program.expr):
        if constant_text(piece) is None:
            if not is_copy(piece) or is_cut(piece) or language.cost(piece) > _MAX_FIELD_COST:
                return False
            texts = language.term(piece, problem.inputs).values
            if any(row.count(fold(text)) != 1 for row, text in zip(rows, texts, strict=True)):
                return False
    return True
