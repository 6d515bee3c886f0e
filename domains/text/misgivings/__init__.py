"""Rows whose output is in doubt, though no rival program may differ there."""

from collections.abc import Iterator

from synthmill.domains.text.misgivings import guesses, inputs, outputs, readings
from synthmill.domains.text.misgivings.survey import Survey
from synthmill.search.language import Misgiving

# A row may be named by several. The later the check, the more telling its reason.
_CHECKS = (
    inputs.new_shapes,
    outputs.new_layouts,
    outputs.new_kinds,
    outputs.dropped_words,
    outputs.overlapping_cuts,
    outputs.doubled_constants,
    readings.new_surroundings,
    readings.other_marks,
    guesses.odd_steps,
    guesses.finished_words,
    guesses.lone_branches,
    guesses.no_job,
    inputs.misfits,
)


def misgivings(survey: Survey) -> Iterator[Misgiving]:
    for check in _CHECKS:
        yield from check(survey)
