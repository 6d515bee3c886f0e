"""What each branch of an unguided search came to, on a generated task."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from synthmill.domains import LANGUAGES
from synthmill.domains.text.casing import CASES, trim
from synthmill.domains.text.clues import Clues
from synthmill.domains.text.concat import concat, constant_text
from synthmill.domains.text.goals import PIECE, PROGRAM, TEXT
from synthmill.domains.text.grammar import GRAMMAR
from synthmill.domains.text.guidance.advice import WORST_REGRET
from synthmill.domains.text.guidance.guides import RANKER, RULES
from synthmill.domains.text.guidance.questions import Known, Questions, Stretch, pose
from synthmill.domains.text.ranking.learned import LearnedRanker
from synthmill.models.local import local_network
from synthmill.models.text.tasks import SETTINGS, generate
from synthmill.search.budget import Spent
from synthmill.search.deductive_space import DeductiveSpace
from synthmill.search.expression import Call, Expr, Term
from synthmill.search.fitting import Parts
from synthmill.search.goal import Goal
from synthmill.search.networks import Answer, Request
from synthmill.search.policy import Policy
from synthmill.search.ranker import Ranked
from synthmill.search.solve import solve
from synthmill.search.space import INFINITY, Problem, Space

_TEXT = LANGUAGES["text"]
_CONSTANT, _CONCAT = RULES.index("constant"), RULES.index(concat.name)
_AROUND_A_PART = {operator.name for operator in (*CASES, trim)}


class Trace(NamedTuple):
    request: Request
    regrets: Any  # By question and rule: how far behind the best program that branch's best was.
    cost: int  # Of the cheapest program.
    goals: list[int]  # The questions for the best program's goals.
    is_open: Any  # For each of those, the rules that the bounds leave.


class _Tracer(Policy):
    """It guides nothing, and notes each search that a guide would have been asked about."""

    def __init__(self) -> None:
        self.rules: dict[Expr, Any] = {}
        self.traces: list[Trace] = []
        self._searches: list[tuple[Clues, Known | None]] = []

    def steer(self, space: Space[Any], problem: Problem) -> Space[Any]:
        assert isinstance(space, DeductiveSpace)
        self._searches.append((space.context, None))
        return space

    def screen(self, context: Any, known: Term, pieces: Sequence[Term]) -> None:
        self._searches.append((context, Known(known, pieces)))

    def finish(self, problem: Problem, written: Ranked, learned: Ranked) -> None:
        """A search for the cheapest program goes by cost, and one for rivals by either score."""
        by_cost: Ranked = [(term, term.cost) for term, _ in written]
        for clues, known in self._searches if written else ():
            if clues.problem.inputs == problem.inputs and (questions := pose(clues, known)):
                rankings = [written, learned] if known else [by_cost]
                self.traces.append(self._trace(clues, questions, rankings))
        self._searches.clear()

    def _trace(self, clues: Clues, questions: Questions, rankings: list[Ranked]) -> Trace:
        rows = {stretch: row for row, stretch in enumerate(questions.stretches)}
        regrets = np.full((len(rows), len(RULES)), WORST_REGRET, np.uint8)
        for ranking in rankings:
            least = min(score for _, score in ranking)
            for program, score in ranking:
                for stretch, rule in self._branches(program, clues):
                    if (row := rows.get(stretch)) is not None:
                        regrets[row, rule] = min(regrets[row, rule], round(score - least))
        goals = np.flatnonzero(regrets.min(1) == 0).tolist()
        open_rules = [_open_rules(clues, questions.stretches[row]) for row in goals]
        is_open = np.array(open_rules, bool).reshape(-1, len(RULES))
        cheapest = min(term.cost for term, _ in rankings[0])
        return Trace(questions.request, regrets, cheapest, goals, is_open)

    def _branches(self, program: Term, clues: Clues) -> Iterator[tuple[Stretch, int]]:
        start, end = 0, len(program.values[0])
        for piece in concat.parts(program.expr):
            stop = start + len(_TEXT.term(piece, clues.problem.inputs[:1]).values[0])
            if stop < end:
                yield (start, end), _CONCAT
            if constant_text(piece) is not None:
                yield (start, stop), _CONSTANT
            else:
                yield from (((start, stop), rule) for rule in self._rules_of(piece))
            start = stop

    def _rules_of(self, piece: Expr) -> Iterator[int]:
        """The one that gave it, and that of the part which it puts in a case, or trims."""
        if (rule := self.rules.get(piece)) in GRAMMAR[PROGRAM]:
            yield GRAMMAR[PROGRAM].index(rule)
            if isinstance(piece, Call) and piece.operator in _AROUND_A_PART:
                yield from self._rules_of(piece.args[0])


def _open_rules(clues: Clues, stretch: Stretch) -> list[bool]:
    (start, stop), (output, *others) = stretch, clues.problem.outputs
    rules = GRAMMAR[
        PROGRAM if stop - start == len(output) else TEXT if stop == len(output) else PIECE
    ]
    clue = Goal.exactly(PIECE, [output[start:stop]])
    bounds = [rule.bound(clues, clue) < INFINITY for rule in rules[: _CONCAT + 1]]
    return [*bounds, *[len(rules) == len(RULES) and bool(others)] * (len(RULES) - len(bounds))]


class _Oracle:
    is_far = False

    def ask(self, request: Request) -> Answer:
        return lambda: local_network(RANKER).answer(request)

    def compare(self, predicted: float, reached: int) -> None:
        pass


class _Witness(LearnedRanker):
    def __init__(self, tracer: _Tracer) -> None:
        super().__init__(_TEXT, _Oracle())
        self._tracer = tracer

    def rerank(self, problem: Problem, ranked: Ranked) -> Ranked:
        learned = super().rerank(problem, ranked)
        self._tracer.finish(problem, ranked, learned)
        return learned


def traces_of(seed: int) -> list[Trace]:
    tracer = _Tracer()
    parts = Parts(_TEXT, tracer, _Witness(tracer), trace=tracer.rules)
    try:
        result = solve(generate(seed).task, SETTINGS, parts)
    except Spent:  # The time ran out while a trace was made.
        return []
    return [] if result.doubtful is None else tracer.traces
