"""The learned ranker's training data: the programs found for a task, and each one's accuracy."""

from contextlib import closing
from random import Random
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from synthmill.domains.text import DOMAIN, TEXT
from synthmill.domains.text.ranking.features import describe
from synthmill.domains.text.ranking.ranker import WrittenRanker
from synthmill.models.text.tasks import SETTINGS, generate, generate_messy, generate_written
from synthmill.search.core.networks import Request
from synthmill.search.core.ranker import Ranked
from synthmill.search.core.solver import Run
from synthmill.search.core.space import Problem
from synthmill.search.core.task import MAX_TIMEOUT, Task
from synthmill.search.pipeline.examples import ExampleOptions
from synthmill.search.pipeline.loading import load_examples
from synthmill.search.program.language import Example

# With no checker, a task takes one search and no more.
_OPTIONS = ExampleOptions(first_examples=2, most_examples=8)
# The few tasks that need more work would take most of the time.
_MOST_WORK = 300_000
_SHARE_WITH_FEW_ROWS = 0.15
_GENERATORS = generate, generate, generate_messy, generate_written


class Pool(NamedTuple):
    request: Request
    right: Any  # For each program, the share of the unseen rows that it is right on.


class _RecordingRanker(WrittenRanker):
    """Keeps the last ranking that the search asked for, and leaves it as it is."""

    last: tuple[Problem, Ranked] | None = None

    def needs_variety(self, problem: Problem) -> bool:
        return any(problem.weights)

    def rerank(self, problem: Problem, ranked: Ranked) -> Ranked:
        self.last = (problem, ranked) if ranked else self.last
        return ranked


def pools_of(seed: int) -> list[Pool]:
    """The pool of one generated task, or none if its search leaves nothing to choose between."""
    task, unseen = _task(seed)
    if (found := _search(task)) is None:
        return []
    problem, ranked = found
    if len(ranked) < 2 or not any(problem.weights):
        return []
    rows, expected = [row.inputs for row in unseen], [row.output for row in unseen]
    given = (TEXT.term(term.expr, rows).values for term, _ in ranked)
    right = [np.mean(list(map(TEXT.meets, values, expected))) for values in given]
    return [Pool(describe(problem, ranked), np.array(right, np.float32))]


def _task(seed: int) -> tuple[Task, list[Example]]:
    """A task, and the rows that judge its programs. Some tasks show only one or two of them."""
    random = Random(seed)
    rows, shown = random.choice(_GENERATORS)(random.getrandbits(32))
    count = shown + random.randint(1, 2) if random.random() < _SHARE_WITH_FEW_ROWS else None
    return Task(examples=rows[:shown], inputs=[row.inputs for row in rows[:count]]), rows[shown:]


def _search(task: Task) -> tuple[Problem, Ranked] | None:
    settings = replace(SETTINGS, timeout=MAX_TIMEOUT, max_work=_MOST_WORK)
    ranker = _RecordingRanker(TEXT)
    run = Run.start(settings, ranker=ranker)
    with closing(load_examples(task, TEXT, _OPTIONS)) as instance:
        result = instance.solve(DOMAIN.solvers["astar"], run)
    return ranker.last if result.programs and not run.budget.cut_short else None
