"""Doubts about where a band ends: between two examples, or beyond the outermost.

The hazards of the first kind need no learned model. They follow from how likely each threshold is
among those that the examples leave open.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from math import log1p
from typing import Any, NamedTuple

from synthmill.domains.text.computed import thresholds
from synthmill.domains.text.computed.sources import Sources
from synthmill.domains.text.computed.thresholds import Threshold
from synthmill.domains.text.operators.choices.predicates import below
from synthmill.domains.text.operators.origins import calls_in
from synthmill.search.diagnostics.rows import in_time
from synthmill.search.diagnostics.survey import Survey, Trait
from synthmill.search.program.expression import NO_OUTPUT, Expr, Row, inputs_of

BOUNDARY, TIE, OPEN_END = "boundary", "tie", "open end"
_MOST_RIVALS, _MOST_SOURCES = 24, 3


class Cut(NamedTuple):
    """As a trait's site, it is a threshold."""

    place: int
    weight: float  # A rival's, as a multiple of the weight of the program's own threshold.


class End(NamedTuple):
    """As a trait's site, it is one end of the range of a number or a date down the column."""

    source: int
    beyond: float  # The share of the range that lies past the examples.


def add_doubts(survey: Survey) -> None:
    """Adds a trait for each rival threshold, on the rows that it would put in another band."""
    language, shown = survey.support.language, tuple(each.inputs for each in survey.support.given)
    _add_ties(survey, shown)
    cuts = list(_cuts(survey))
    sources = [source for source, _ in cuts]
    # A constant may be the label of the only band that was seen.
    if not inputs_of(survey.support.program.expr):
        sources = [each.expr for each in Sources(language, shown, (), survey.budget).quantities]
    for number, source in enumerate([*dict.fromkeys(sources)][:_MOST_SOURCES]):
        run = language.evaluator(source)
        known = [value for value in map(run, shown) if value is not NO_OUTPUT]
        rows = in_time(survey.outputs, survey.budget)
        values = {row: value for row in rows if (value := run(row)) is not NO_OUTPUT}
        for place, (own, threshold) in enumerate(cuts):
            if own == source:
                _add_rivals(survey, place, threshold, known, values)
        if known and values:
            _add_ends(survey, number, known, values)


def _add_ties(survey: Survey, shown: Iterable[Row]) -> None:
    """Until an example has equal values, those are as likely to go with either side."""
    language = survey.support.language
    for place, call in enumerate(calls_in(survey.support.program.expr)):
        if call.operator == below.name and all(map(inputs_of, call.args)):
            tests = [language.evaluator(below.call(*call.args[::step])) for step in (1, -1)]
            rows = in_time([*shown, *survey.outputs], survey.budget)
            ties = [row for row in rows if all(test(row) is False for test in tests)]
            if ties and ties[0] in survey.outputs:
                survey.object(Trait(Cut(-1 - place, 1), TIE, 1), ties)


def _cuts(survey: Survey) -> Iterator[tuple[Expr, Threshold]]:
    """The number or the date in each test against a threshold, and that threshold."""
    for call in calls_in(survey.support.program.expr):
        if call.operator == below.name and sum(bool(inputs_of(arg)) for arg in call.args) == 1:
            is_inclusive = not inputs_of(call.args[0])
            source, limit = call.args[:: -1 if is_inclusive else 1]
            value = survey.support.language.evaluator(limit)(())
            yield source, Threshold(thresholds.as_value(value), is_inclusive, 1)


def _add_rivals(
    survey: Survey, place: int, own: Threshold, known: list[Any], values: dict[Row, Any]
) -> None:
    under, over = ([v for v in known if own.is_under(v) == side] for side in (True, False))
    if not under or not over:
        return
    low, high = max(under), min(over)
    near = sorted((value, row) for row, value in values.items() if low < value < high)

    def count_under(threshold: Threshold) -> int:
        return bisect_left(near, True, key=lambda pair: not threshold.is_under(pair[0]))

    weights, split = defaultdict[int, float](float), count_under(own)
    for rival in thresholds.between(low, high):
        weights[count_under(rival)] += rival.weight
    agreeing = weights.pop(split, 1)
    for number, (other, weight) in enumerate(islice(weights.items(), _MOST_RIVALS)):
        # The row nearest the threshold comes first. It is in doubt under all rivals on its side.
        moved = near[split:other] or near[other:split][::-1]
        survey.object(Trait(Cut(place, weight / agreeing), BOUNDARY, number), [r for _, r in moved])


def _add_ends(survey: Survey, source: int, known: list[Any], values: dict[Row, Any]) -> None:
    for number, (end, other) in enumerate([(max, min), (min, max)]):
        row = end(values, key=values.__getitem__)
        outermost, edge, start = map(thresholds.position, (values[row], end(known), other(known)))
        if end(outermost, edge) != edge:
            beyond = (outermost - edge) / (outermost - start)
            survey.object(Trait(End(source, beyond), OPEN_END, number), [row])


def hazards(survey: Survey) -> dict[Trait, float]:
    rivals = {t: t.site for t in survey.counts if isinstance(t.site, Cut) and survey.is_new(t)}
    found = {}
    for trait, (place, weight) in rivals.items():
        odds = sum(other.weight for other in rivals.values() if other.place == place)
        found[trait] = weight / odds * log1p(odds)
    return found
