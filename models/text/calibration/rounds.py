"""Plays a user who fills a generated column, and records what the checks saw in each round."""

from dataclasses import replace
from math import exp, inf, log
from random import Random
from typing import NamedTuple

from synthmill.domains.text import DOMAIN, TEXT
from synthmill.domains.text.checks.checker import TextChecker
from synthmill.domains.text.guidance import models
from synthmill.models.local import InProcessClient
from synthmill.models.text.messy import COMPUTED, EXCEPTIONS, RESHAPING
from synthmill.models.text.tasks import JOBS, draw, draw_written
from synthmill.search.core.budget import Budget
from synthmill.search.core.instance import Instance
from synthmill.search.core.solver import Run
from synthmill.search.core.task import Settings, Task
from synthmill.search.diagnostics.evidence import Support
from synthmill.search.diagnostics.rows import Outputs
from synthmill.search.diagnostics.survey import Alternative, Survey, Trait
from synthmill.search.pipeline.examples import ExampleInstance
from synthmill.search.pipeline.probes import gather_evidence
from synthmill.search.pipeline.settings import resolve
from synthmill.search.pipeline.solve import solve
from synthmill.search.program.expression import Term
from synthmill.search.program.language import Example

# The timeout is short because the few tasks that take longer would take most of the time.
_SETTINGS = resolve(Settings(timeout=1), DOMAIN)
_FAMILIES = JOBS, RESHAPING, COMPUTED, EXCEPTIONS
_SHARES = 40, 21, 23, 16
_SHARE_WRITTEN = 0.6
_FEWEST_ROWS, _MOST_ROWS = 4, 800
_HIDDEN_ROWS = 30
_MOST_EXAMPLES = 8


class Round(NamedTuple):
    """What the checks saw of one task, and the truth. It is plain data, so it can be pickled."""

    rows: list[Example]  # The task's inputs, with their right outputs.
    hidden: list[Example]  # More rows of the job, which tell whether the program is a coincidence.
    examples: list[Example]
    program: Term
    shown: list[int]
    alternatives: list[Alternative]

    def survey(self, checker: TextChecker) -> Survey:
        rows = [row.inputs for row in self.rows]
        sample = gather_evidence(self.examples, rows, TEXT).sample
        support = Support(TEXT, self.program, self.examples, self.shown, sample)
        program = checker.finish(self.program.expr, [each.inputs for each in self.examples], rows)
        outputs = Outputs(zip(rows, TEXT.term(program, rows).values, strict=True))
        survey = Survey(support, checker.traits(self.program.expr), outputs, Budget(inf, inf))
        survey.compare(self.alternatives)
        checker.inspect(survey)
        return survey


class _RecordingChecker(TextChecker):
    last: Survey | None = None

    def hazards(self, survey: Survey) -> dict[Trait, float]:
        self.last = survey
        return super().hazards(survey)


def rounds_of(seed: int) -> list[Round]:
    """The user types the first few rows, and then may go on to answer the questions."""
    random = Random(seed)
    count = round(exp(random.uniform(log(_FEWEST_ROWS), log(_MOST_ROWS))))
    if random.random() < _SHARE_WRITTEN:
        rows = draw_written(random)
    else:
        _, rows = draw(random, seed, random.choices(_FAMILIES, _SHARES)[0], [count + _HIDDEN_ROWS])
    rows, hidden = rows[:count], rows[count : count + _HIDDEN_ROWS]
    follows = random.random() < 0.4
    first = 1 if follows else random.choices([2, 3, 4, 5], [4, 6, 1, 1])[0]
    return play(rows, hidden, rows[: min(first, len(rows) - 1)], follows)


def play(
    rows: list[Example], hidden: list[Example], examples: list[Example], follows: bool
) -> list[Round]:
    played: list[Round] = []
    while len(examples) <= _MOST_EXAMPLES:
        survey, question = _solve(Task(examples=examples, inputs=[row.inputs for row in rows]))
        if survey is None or not survey.outputs:
            break
        support, others = survey.support, survey.alternatives
        played.append(Round(rows, hidden, examples, support.program, [*support.shown], others))
        if not follows or question is None:
            break
        examples = [*examples, rows[question]]
    return played


def _solve(task: Task) -> tuple[Survey | None, int | None]:
    """The task's survey, if it has a program, and the first row that it asks about."""
    checker = _RecordingChecker(TEXT)

    def load(task: Task) -> Instance:
        instance = DOMAIN.load(task)
        assert isinstance(instance, ExampleInstance)
        options = replace(instance.options, checker=checker, outlier_detector=None)
        return replace(instance, options=options)

    policy = models.policy(_SETTINGS, InProcessClient(models.BRANCHES))
    ranker = models.learned_ranker(TEXT, _SETTINGS, InProcessClient(models.RANKER))
    run = Run.start(_SETTINGS, policy=policy, ranker=ranker)
    result = solve(task, replace(DOMAIN, load=load), run)
    return checker.last, result.doubtful[0].row if result.doubtful else None
