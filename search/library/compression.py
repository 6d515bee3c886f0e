"""DreamCoder's abstraction step: chooses the functions that make solved tasks' programs shortest.

Each step proposes functions from some of the tasks, and adds the first that also shortens the
programs of the others. The tasks that are set aside change from step to step.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count
from operator import attrgetter
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from synthmill.search.enumeration.language import Enumerated
from synthmill.search.library.description import Code, Counts, summed
from synthmill.search.library.functions import Function, flattened, inline
from synthmill.search.library.proposals import proposals
from synthmill.search.library.rewriting import Pattern, Rewriter
from synthmill.search.library.trees import Forest, Head, Tree, expression, is_within
from synthmill.search.program.expression import Call, Expr, walk, with_parts

_FOLDS = 4
# A bit of a definition weighs less than one of a program, since later tasks will use it too.
_DEFINITION = 0.5
_FOR_A_PRODUCTION = 0.05  # The bits that a function costs each task, called or not.
# These bound the work. A size is a number of calls and leaves.
_LARGEST_PROGRAM, _MOST_PROGRAMS, _MOST_STEPS = 500, 5, 40
_SIZE_OF_THE_SAMPLE, _SIZE_TO_PROPOSE_FROM = 60_000, 5_000


def compress(
    language: Enumerated,
    programs: Sequence[Sequence[Expr]],
    functions: Sequence[Function] = (),
    seed: int = 0,
) -> list[Function]:
    """Returns the next library, given a few inlined programs for each solved task.

    An old function keeps its name, parameters and meaning. It is left out if it no longer pays
    and no other calls it.
    """
    corpus = _Corpus(language, programs, Random(seed))
    old = [corpus.pattern(function) for function in flattened(functions)]
    state = corpus.rewritten(old)
    failures, splits = 0, _splits(corpus.tasks)
    for _ in range(_MOST_STEPS):
        better = _with_one_more(corpus, state, next(splits))
        state, failures = better or state, 0 if better else failures + 1
        if failures == _FOLDS:
            break
    found = _callees_first(_functions(_pruned(corpus, state, old)))
    return _named(found, [each.name for each in old], language.operators)


def _named(found: Sequence[Function], old: Sequence[str], taken: Container[str]) -> list[Function]:
    """Numbers the new functions from after the highest of the old ones."""
    last = max((int(name[1:]) for name in old if re.fullmatch(r"f[0-9]{1,9}", name)), default=0)
    fresh = (name for n in count(last + 1) if (name := f"f{n}") not in taken and name not in old)
    names = {each.name: each.name if each.name in old else next(fresh) for each in found}

    def renamed(expr: Expr) -> Expr:
        expr = with_parts(expr, renamed)
        if isinstance(expr, Call) and expr.operator in names:
            return Call(names[expr.operator], expr.args)
        return expr

    return [Function(names[each.name], each.arities, renamed(each.body)) for each in found]


class _State(NamedTuple):
    """The tasks' programs and the functions' bodies, all rewritten with those functions."""

    bodies: dict[Pattern, Tree]
    tasks: list[list[Tree]]  # A task's smallest program comes first.
    counts: list[Counts]  # Those of each task's first program.
    of_tasks: Counts
    of_bodies: Counts
    length: float


class _Corpus:
    """A sample of the solved tasks, in a random order."""

    def __init__(
        self, language: Enumerated, programs: Sequence[Sequence[Expr]], random: Random
    ) -> None:
        self.forest = Forest(language.swapped)
        self.tasks: list[list[Tree]] = []
        size = 0
        for own in random.sample(programs, len(programs)):
            usable = [expr for expr in own[:_MOST_PROGRAMS] if is_within(expr, _LARGEST_PROGRAM)]
            if trees := list(dict.fromkeys(map(self.forest.add, usable))):
                self.tasks.append(trees)
                if (size := size + _size(trees)) > _SIZE_OF_THE_SAMPLE:
                    break
        self.code = Code(language, len(self.forest.heads) + 1)
        self._tasks_with: dict[Head, dict[Tree, set[int]]] = defaultdict(lambda: defaultdict(set))
        for task, trees in enumerate(self.tasks):
            for tree in (parts := list(trees)):
                self._tasks_with[tree.head][tree].add(task)
                parts += tree.parts
        self._names = (f"new {number}" for number in count())

    def pattern(self, function: Function) -> Pattern:
        pattern = Pattern(self.forest, replace(function, name=function.name or next(self._names)))
        self.code.define(pattern)
        return pattern

    def tasks_matching(self, pattern: Pattern) -> list[int]:
        places = self._tasks_with[pattern.body.head].items()
        return sorted({task for tree, tasks in places if pattern.arguments(tree) for task in tasks})

    def rewritten(self, patterns: Sequence[Pattern], before: _State | None = None) -> _State:
        """With `before`, it only rewrites the tasks that an added or removed function matches."""
        if before:
            differing = set(patterns).symmetric_difference(before.bodies)
            changed = sorted({task for each in differing for task in self.tasks_matching(each)})
            tasks, counts, of_tasks = list(before.tasks), list(before.counts), before.of_tasks
        else:
            changed = list(range(len(self.tasks)))
            tasks, counts, of_tasks = list(self.tasks), [{}] * len(changed), {}
        rewriter, removed = Rewriter(self.forest, patterns), [counts[task] for task in changed]
        for task in changed:
            tasks[task] = sorted(map(rewriter.smallest, self.tasks[task]), key=attrgetter("size"))
            counts[task] = self.code.counts(tasks[task][0])
        of_tasks = summed([of_tasks, *(counts[task] for task in changed)], removed)
        # A body calls only smaller functions, or earlier ones of its size, so there is no cycle.
        by_size = sorted(patterns, key=lambda each: each.body.size)
        bodies = {
            each: rewriter.smallest_without(each.body, by_size[by_size.index(each) :])
            for each in patterns
        }
        of_bodies = summed(self.code.counts(body, _DEFINITION) for body in bodies.values())
        of_bodies[None] = of_bodies.get(None, 0) + _FOR_A_PRODUCTION * len(patterns) * len(tasks)
        length = self.code.length(summed([of_tasks, of_bodies]))
        return _State(bodies, tasks, counts, of_tasks, of_bodies, length)


def _size(trees: Iterable[Tree]) -> int:
    return sum(tree.size for tree in trees)


def _splits(tasks: Sequence[Sequence[Tree]]) -> Iterator[list[int]]:
    """Yields the tasks to propose from. All the others are set aside."""
    for step in count():
        # A large sample gives another stretch of itself in each step.
        start = step * len(tasks) // _FOLDS + step // _FOLDS * len(tasks) // _MOST_STEPS
        chosen, size = [], 0
        for task in range(start, start + len(tasks) * (_FOLDS - 1) // _FOLDS):
            if size < _SIZE_TO_PROPOSE_FROM:
                chosen.append(task % len(tasks))
                size += _size(tasks[task % len(tasks)])
        yield chosen


def _with_one_more(corpus: _Corpus, state: _State, chosen: Sequence[int]) -> _State | None:
    def counts(state: _State) -> Counts:
        return summed([state.of_bodies, *(state.counts[task] for task in chosen)])

    def set_aside(state: _State) -> float:
        """The bits of the other tasks' programs, once the chosen ones have set the weights."""
        return state.length - corpus.code.length(counts(state))

    trees = [*(state.tasks[task] for task in chosen), *([body] for body in state.bodies.values())]
    weight = _DEFINITION * len(chosen) / max(len(corpus.tasks), 1)
    library, before = _callees_first(_functions(state)), set_aside(state)
    for function in proposals(corpus.forest, corpus.code, counts(state), trees, weight):
        pattern = corpus.pattern(replace(function, body=inline(function.body, library)))
        if not set(chosen).issuperset(corpus.tasks_matching(pattern)):
            after = corpus.rewritten([*state.bodies, pattern], state)
            if after.length < state.length and set_aside(after) < before:
                return after
    return None


def _pruned(corpus: _Corpus, state: _State, old: Sequence[Pattern]) -> _State:
    """Drops the functions that don't pay, such as those that later ones have replaced."""
    for pattern in sorted(state.bodies, key=lambda each: -each.body.size):  # Callers come first.
        is_called = any(pattern.name in _callees(each) for each in _functions(state))
        if not (is_called and pattern in old):
            without = corpus.rewritten([p for p in state.bodies if p is not pattern], state)
            state = without if without.length <= state.length + 1e-6 else state
    return state


def _functions(state: _State) -> list[Function]:
    return [Function(p.name, p.arities, expression(body)) for p, body in state.bodies.items()]


def _callees(function: Function) -> list[str]:
    return [part.operator for part in walk(function.body) if isinstance(part, Call)]


def _callees_first(functions: Sequence[Function]) -> list[Function]:
    left, ordered = {function.name: function for function in functions}, []

    def place(name: str) -> None:
        if function := left.pop(name, None):
            for callee in _callees(function):
                place(callee)
            ordered.append(function)

    for function in functions:
        place(function.name)
    return ordered
