"""Puts a task's outermost scope together."""

from collections.abc import Iterator, Sequence
from functools import partial

from synthmill.domains.functional import folds, itemwise
from synthmill.domains.functional.constants import constants
from synthmill.domains.functional.judging import patience
from synthmill.domains.functional.productions import Limits
from synthmill.domains.functional.scope import Job, Scope, Setting
from synthmill.domains.functional.sources import exact
from synthmill.domains.functional.types import Type
from synthmill.domains.functional.values import size
from synthmill.search.enumeration.deducer import Turn
from synthmill.search.enumeration.vocabulary import Vocabulary
from synthmill.search.goal import Goal
from synthmill.search.space import Problem
from synthmill.search.values import atoms

_ALWAYS_SWEPT = 9


def vocabulary(signature: Sequence[Type], problem: Problem) -> Vocabulary:
    found = vocabulary_for_a_hole(signature, problem, problem)
    if "patience" in problem.disabled:
        return found
    return found._replace(patience=partial(patience, problem), always_swept=_ALWAYS_SWEPT)


def vocabulary_for_a_hole(signature: Sequence[Type], own: Problem, whole: Problem) -> Vocabulary:
    *inputs, output = signature
    setting = Setting(constants(whole), _limits(whole), "deduction" not in whole.disabled, _jobs)
    return Scope(setting, tuple(inputs), (), output, own.rows).vocabulary()


def _limits(problem: Problem) -> Limits:
    """They are rounded up, so that tasks can share their productions."""
    values = *(value for row in problem.rows for value in row), *problem.outputs
    highest = max((abs(atom) for atom in atoms(values) if type(atom) is int), default=0)
    doublings = (max(map(size, values)) // 16).bit_length()
    return Limits(64 << doublings, 1 << 24 * (1 + highest.bit_length() // 20))


def _jobs(scope: Scope, turn: Turn, goal: Goal, work: float) -> Iterator[Job]:
    if any(map(exact, goal.wants)):
        yield from itemwise.jobs(scope, turn, goal, work)
        yield from folds.jobs(scope, turn, goal, work)
