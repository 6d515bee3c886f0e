"""Finds a program piece by piece: a beam writes pieces, and running them shows which fit."""

from collections.abc import Generator, Sequence
from functools import cache, reduce
from math import inf
from typing import Any

from synthmill.search.core.budget import Reason, Spent
from synthmill.search.core.solver import Outcome, Run
from synthmill.search.core.space import Problem
from synthmill.search.decoding import beam
from synthmill.search.decoding.encoding import INPUT_ITEMS, OUTPUT_ITEMS, encode, items, row_items
from synthmill.search.decoding.pieces import concatenation
from synthmill.search.decoding.remainders import Position, Remainders
from synthmill.search.decoding.vocabulary import Tokens, Vocabulary
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.program.expression import NO_OUTPUT, Expr, Row

_SHOWN = 4  # The network sees so many examples, and pieces are run on all.
_PROBES = 8
_WORK_A_TOKEN = 1.5  # For running a piece on one row.
_IMPROVEMENT_WORK = 100_000  # After the first program, for likelier ones.
_IF_EMPTY = 0.1  # Multiplies the chance of a piece that gives nothing on an unlabelled row.
_LEAST_CHANCE = 1e-6  # Rounding may make a beam seem to hold everything.


class BeamSearch:
    def __init__(self, language: Enumerated, problem: Problem, generator: beam.Generator) -> None:
        self._language, self._problem, self._generator = language, problem, generator
        self._spend, grammar = problem.budget.spend, language.grammar(problem)
        self._vocabulary = Vocabulary(generator.tokens, grammar)
        self._syntax, self._has_masks = self._vocabulary.syntax, "masks" not in problem.disabled
        if not self._has_masks:
            anywhere = self._syntax.allowed | self._syntax.allowed.any(0)
            self._syntax = self._syntax._replace(allowed=anywhere)
        self._join = concatenation(grammar, problem.outputs)
        self._prunes = "execution" not in problem.disabled
        shown = problem.inputs[:_SHOWN]
        self._inputs = [row_items(language.write(row))[:INPUT_ITEMS] for row in shown]
        # Without a concatenation, a program is one piece that goes all the way.
        self._goal = Position(tuple(map(len, problem.outputs)) if self._join else (1,))
        self._graph = Remainders(Position((0,) * len(self._goal.done)), self._goal, self._spend)

    def solve(self, run: Run, unlabelled: Sequence[Row]) -> Generator[Expr, None, Outcome]:
        try:
            reason = self._search(improves=run.settings.stop != "first")
        except Spent as spent:
            reason = spent.reason
        if self._graph.has_program:
            labelled = set(self._problem.inputs)
            others = (row for row in unlabelled[: len(labelled) + _PROBES] if row not in labelled)
            yield from self._programs(self._problem.probes or list(others))
        return Outcome(reason)

    def _search(self, improves: bool) -> Reason:
        budget, graph, last_work = self._problem.budget, self._graph, inf
        while True:
            position = graph.most_promising()
            if graph.has_program:
                last_work = min(last_work, budget.work + _IMPROVEMENT_WORK * improves)
                if budget.work >= last_work or not position:
                    return Reason.ENOUGH
            if not position:
                return Reason.STALLED
            self._widen(position)

    def _widen(self, position: Position) -> None:
        outputs, own = self._problem.outputs[:_SHOWN], self._graph.nodes[position]
        if self._join:
            pairs = zip(outputs, position.done, strict=False)
            outputs = tuple(output[done : done + OUTPUT_ITEMS] for output, done in pairs)
        examples = encode([self._inputs], [[items(self._language.write(it)) for it in outputs]])
        own.width = own.next_width
        self._problem.budget.nodes += 1
        self._problem.budget.policy_calls += 1
        written = self._generator.beam(examples, self._syntax, own.width, self._spend)
        own.unexplored = max(1 - sum(chance for _, chance in written), _LEAST_CHANCE)
        for piece, chance in written:
            is_typed = self._has_masks or self._vocabulary.is_typed(piece)
            if is_typed and (target := self._after(position, piece)):
                self._graph.add(position, piece, chance, target)

    def _after(self, position: Position, piece: Tokens) -> Position | None:
        """Where the piece leads, or None if it contradicts an example."""
        problem, meets = self._problem, self._language.meets
        done, is_wrong = [], position.is_wrong
        for place, (row, output) in enumerate(zip(problem.inputs, problem.outputs, strict=True)):
            self._spend(_WORK_A_TOKEN * len(piece))
            if (value := self._vocabulary.value(piece, row)) is NO_OUTPUT:
                return None
            if self._join:
                start = position.done[place]
                output = output[start : start + len(value)]
                done.append(start + len(output))
            if not meets(value, output):
                if self._prunes or not self._join:
                    return None
                is_wrong = True
        if not self._join:
            return self._goal
        return None if tuple(done) == position.done else Position(tuple(done), is_wrong)

    def _programs(self, probes: Sequence[Row]) -> list[Expr]:
        @cache
        def probe(piece: Tokens) -> tuple[tuple[Any, ...], float]:
            values = tuple(self._vocabulary.value(piece, row) for row in probes[:_PROBES])
            is_empty = NO_OUTPUT in values or (self._join and not all(values))
            return values, _IF_EMPTY if is_empty else 1

        found = self._graph.programs(self._problem.keep, probe)
        parts = [list(map(self._vocabulary.read, pieces)) for pieces in found]
        return [reduce(self._join.operator.call, it) if self._join else it[0] for it in parts]
