"""Turns a recorded round into the models' features, with the truth about its rows."""

from typing import NamedTuple

from synthmill.domains.text import TEXT
from synthmill.domains.text.checks.checker import TextChecker
from synthmill.domains.text.checks.model import Features
from synthmill.domains.text.checks.risks import risks
from synthmill.models.text.calibration.rounds import Round, rounds_of
from synthmill.search.program.expression import NO_OUTPUT
from synthmill.search.program.fuel import clear_caches


class Labelled(NamedTuple):
    """A round's features, and what became of its rows."""

    risks: list[tuple[str, Features, float]]  # The model, and the share of its rows that are wrong.
    is_right: bool
    evidence: Features | None  # None with one example, which is never called a coincidence.
    is_coincidence: bool  # Most of the job's other rows get a wrong value.


def label(played: Round) -> Labelled:
    checker = TextChecker(TEXT)
    survey, truth = played.survey(checker), {row.inputs: row.output for row in played.rows}
    wrong = {row for row, value in survey.outputs.items() if not TEXT.meets(value, truth[row])}
    evidence = checker.evidence(survey.support)
    found = [
        (model, features, len(wrong.intersection(survey.rows_with(trait))) / survey.counts[trait])
        for trait, model, features in risks(survey, evidence)
    ]
    others = [row for row in played.rows + played.hidden if row not in played.examples]
    values = TEXT.term(played.program.expr, [row.inputs for row in others]).values
    misses = sum(v not in (NO_OUTPUT, row.output) for v, row in zip(values, others, strict=True))
    features = evidence.features() if len(survey.support.examples) > 1 else None
    clear_caches()
    return Labelled(found, not wrong, features, 2 * misses > len(others))


def labelled_rounds(seed: int) -> list[Labelled]:
    return list(map(label, rounds_of(seed)))
