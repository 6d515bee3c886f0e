"""Turns a recorded round into the models' features, with the truth about its rows."""

from typing import NamedTuple

from synthmill.domains.text import TEXT
from synthmill.domains.text.checks import boundaries
from synthmill.domains.text.checks.checker import TextChecker
from synthmill.domains.text.checks.model import Features
from synthmill.domains.text.checks.risks import risks
from synthmill.models.text.calibration.rounds import Round, rounds_of
from synthmill.search.program.expression import NO_OUTPUT
from synthmill.search.program.fuel import clear_caches


class Labelled(NamedTuple):
    """A round's features, and what became of its rows."""

    risks: list[tuple[str, Features, float]]  # The model, and the share of its rows that are wrong.
    # The hazards that need no model, in all and on wrong rows, so that none is learned again.
    known: tuple[float, float]
    is_right: bool
    evidence: Features
    is_coincidence: bool  # Most of the values that it gives the job's other rows are wrong.


def label(played: Round) -> Labelled:
    checker = TextChecker(TEXT)
    survey, truth = played.survey(checker), {row.inputs: row.output for row in played.rows}
    wrong = {row for row, value in survey.outputs.items() if not TEXT.meets(value, truth[row])}
    evidence = checker.evidence(survey.support)
    found = [
        (model, features, len(wrong.intersection(survey.rows_with(trait))) / survey.counts[trait])
        for trait, model, features in risks(survey, evidence)
    ]
    fixed = boundaries.hazards(survey)
    on_wrong = (hazard for t, hazard in fixed.items() if wrong.intersection(survey.rows_with(t)))
    known = sum(fixed.values()), sum(on_wrong)
    others = [row for row in played.rows + played.hidden if row not in played.examples]
    values = TEXT.term(played.program.expr, [row.inputs for row in others]).values
    given = [v == row.output for v, row in zip(values, others, strict=True) if v is not NO_OUTPUT]
    features = evidence.features()
    clear_caches()
    return Labelled(found, known, not wrong, features, 2 * sum(given) < len(given))


def labelled_rounds(seed: int) -> list[Labelled]:
    return list(map(label, rounds_of(seed)))
