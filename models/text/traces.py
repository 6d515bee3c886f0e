"""The branch scorer's training data: each branch's regret in an unguided search on a task."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from synthmill.domains.text import DOMAIN
from synthmill.domains.text import TEXT as _TEXT
from synthmill.domains.text.guidance.encoding import Encoded, Incumbent, Span, encode
from synthmill.domains.text.guidance.models import RANKER, RULES
from synthmill.domains.text.guidance.predictions import WORST_REGRET
from synthmill.domains.text.operators.casing import CASES, trim
from synthmill.domains.text.operators.choices.branching import is_choice
from synthmill.domains.text.operators.concat import concat, constant_text
from synthmill.domains.text.ranking.learned import LearnedRanker
from synthmill.domains.text.solver.alternatives import ScreeningPolicy
from synthmill.domains.text.solver.context import TextContext
from synthmill.domains.text.solver.grammar import GRAMMAR
from synthmill.domains.text.solver.specs import PIECE, PROGRAM, TEXT
from synthmill.models.local import InProcessClient
from synthmill.models.text.tasks import SETTINGS, generate
from synthmill.search.core.budget import Spent
from synthmill.search.core.networks import Request
from synthmill.search.core.ranker import Ranked
from synthmill.search.core.solver import Run
from synthmill.search.core.space import INFINITY, Problem, Space
from synthmill.search.deduction.space import DeductiveSpace
from synthmill.search.deduction.spec import Spec
from synthmill.search.pipeline.solve import solve
from synthmill.search.program.expression import Call, Expr, Term

_CONSTANT, _CONCAT = RULES.index("constant"), RULES.index(concat.name)
_AROUND_A_PART = {operator.name for operator in (*CASES, trim)}


class Trace(NamedTuple):
    request: Request
    regrets: Any  # By span and rule: how far that branch's best program was behind the best of all.
    cost: int  # The cost of the cheapest program.
    specs: list[int]  # The request's rows for the spans of the best program.
    is_open: Any  # For each of those spans, whether the bounds leave each rule possible.


class _Tracer(ScreeningPolicy):
    """A policy that guides nothing, and records each search that the network would have guided."""

    def __init__(self) -> None:
        self.rules: dict[Expr, Any] = {}
        self.traces: list[Trace] = []
        self._searches: list[tuple[TextContext, Incumbent | None]] = []

    def steer(self, space: Space[Any], problem: Problem) -> Space[Any]:
        assert isinstance(space, DeductiveSpace)
        self._searches.append((space.context, None))
        return space

    def screen(self, context: Any, incumbent: Term, pieces: Sequence[Term]) -> None:
        self._searches.append((context, Incumbent(incumbent, pieces)))

    def finish(self, problem: Problem, written: Ranked, learned: Ranked) -> None:
        """Makes the traces: by cost for the main search, and by both scores for alternatives."""
        by_cost: Ranked = [(term, term.cost) for term, _ in written]
        for context, incumbent in self._searches if written else ():
            if context.problem.inputs == problem.inputs and (encoded := encode(context, incumbent)):
                rankings = [written, learned] if incumbent else [by_cost]
                self.traces.append(self._trace(context, encoded, rankings))
        self._searches.clear()

    def _trace(self, context: TextContext, encoded: Encoded, rankings: list[Ranked]) -> Trace:
        rows = {span: row for row, span in enumerate(encoded.spans)}
        regrets = np.full((len(rows), len(RULES)), WORST_REGRET, np.uint8)
        for ranking in rankings:
            least = min(score for _, score in ranking)
            for program, score in ranking:
                for span, rule in self._branches(program, context):
                    if (row := rows.get(span)) is not None:
                        regrets[row, rule] = min(regrets[row, rule], round(score - least))
        specs = np.flatnonzero(regrets.min(1) == 0).tolist()
        open_rules = [_open_rules(context, encoded.spans[row]) for row in specs]
        is_open = np.array(open_rules, bool).reshape(-1, len(RULES))
        cheapest = min(term.cost for term, _ in rankings[0])
        return Trace(encoded.request, regrets, cheapest, specs, is_open)

    def _branches(self, program: Term, context: TextContext) -> Iterator[tuple[Span, int]]:
        """The span and the rule of each branch that leads to the program."""
        start, end = 0, len(program.values[0])
        # One rule gives a whole conditional, even if its choices are among other pieces.
        for piece in [program.expr] if is_choice(program.expr) else concat.parts(program.expr):
            stop = start + len(_TEXT.term(piece, context.problem.inputs[:1]).values[0])
            if stop < end:
                yield (start, end), _CONCAT
            if constant_text(piece) is not None:
                yield (start, stop), _CONSTANT
            else:
                yield from (((start, stop), rule) for rule in self._rules_of(piece))
            start = stop

    def _rules_of(self, piece: Expr) -> Iterator[int]:
        """The rule that gave the piece, and that of any part that it recases or trims."""
        if (rule := self.rules.get(piece)) in GRAMMAR[PROGRAM]:
            yield GRAMMAR[PROGRAM].index(rule)
            if isinstance(piece, Call) and piece.operator in _AROUND_A_PART:
                yield from self._rules_of(piece.args[0])


def _open_rules(context: TextContext, span: Span) -> list[bool]:
    (start, stop), (output, *others) = span, context.problem.outputs
    rules = GRAMMAR[
        PROGRAM if stop - start == len(output) else TEXT if stop == len(output) else PIECE
    ]
    spec = Spec.exactly(PIECE, [output[start:stop]])
    bounds = [rule.bound(context, spec) < INFINITY for rule in rules[: _CONCAT + 1]]
    return [*bounds, *[len(rules) == len(RULES) and bool(others)] * (len(RULES) - len(bounds))]


class _RecordingRanker(LearnedRanker):
    """Hands the final rankings to the tracer."""

    def __init__(self, tracer: _Tracer) -> None:
        super().__init__(_TEXT, InProcessClient(RANKER))
        self._tracer = tracer

    def rerank(self, problem: Problem, ranked: Ranked) -> Ranked:
        learned = super().rerank(problem, ranked)
        self._tracer.finish(problem, ranked, learned)
        return learned


def traces_of(seed: int) -> list[Trace]:
    tracer = _Tracer()
    run = Run.start(SETTINGS, policy=tracer, ranker=_RecordingRanker(tracer), trace=tracer.rules)
    try:
        result = solve(generate(seed).task, DOMAIN, run)
    except Spent:  # The time ran out while a trace was made.
        return []
    return [] if result.doubtful is None else tracer.traces
