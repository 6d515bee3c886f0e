"""Chooses the few rows that a user should answer, and says how likely the column is to be right."""

from collections.abc import Iterable, Mapping
from functools import cache
from heapq import nlargest
from itertools import repeat
from math import exp, fsum, log
from typing import NamedTuple

from synthmill.search.diagnostics.checks import RowChecker
from synthmill.search.diagnostics.survey import Survey, Trait
from synthmill.search.program.expression import Row

SURE = 0.9  # Asking stops at this confidence.
_MOST_QUESTIONS = 20
_LEAST_SHARE = 0.25  # A trait counts for a question if it has this share of the greatest gain.
_PER_SHARE = 0.02  # What a trait that every row has counts for, on top of its hazard.
_COMPARED = 8  # A question is chosen among so many rows of each of so many traits.


class Question(NamedTuple):
    row: Row
    about: Trait  # The main reason to ask.
    similar: set[Row]  # The other rows that its answer would settle.


def confidence(hazards: Mapping[Trait, float]) -> float:
    """The chance that none of the traits makes an output wrong, if each acts independently."""
    return exp(-fsum(hazards.values()))


def is_sure(survey: Survey, hazards: Mapping[Trait, float]) -> bool:
    """One example is never enough, if any row could test the program."""
    is_tested = len(survey.support.examples) + len(survey.answered) > 1
    return not hazards or (is_tested and confidence(hazards) >= SURE)


def ask(checker: RowChecker, survey: Survey, hazards: Mapping[Trait, float]) -> list[Question]:
    """The questions that would make the column sure, if each answer confirmed the program.

    The `hazards` are those before any answer.
    """
    asked: dict[Trait, tuple[Row, set[Trait]]] = {}
    hazards = _to_ask_by(checker, hazards)
    while not is_sure(survey, hazards) and len(survey.answered) < _MOST_QUESTIONS:
        survey.answer(row := _riskiest(survey, hazards))
        before, hazards = hazards, _to_ask_by(checker, checker.hazards(survey))
        gains = {trait: hazard - hazards.get(trait, 0) for trait, hazard in before.items()}
        own = survey.traits_of(row)
        least = max(gains.get(trait, 0) for trait in own) * _LEAST_SHARE
        # A trait that is new says more to a user than that the examples are few.
        about = max(
            (trait for trait in gains if trait in own),
            key=lambda trait: (trait not in hazards and gains[trait] >= least, gains[trait]),
        )
        if about in asked:  # One answer was not enough, but the kind is listed once.
            asked[about][1].clear()
        else:
            # The answer settles each trait whose hazard it halves, but only the larger are listed.
            asked[about] = row, {t for t in gains if gains[t] >= max(least, before[t] / 2)}
    survey.forget_answers()

    questions, first = [], {row for row, _ in asked.values()}
    rows_with = cache(lambda trait: set(survey.rows_with(trait)))
    for about, (row, settled) in asked.items():
        # A row that is in doubt for another reason too would not be settled.
        unsettled = set(asked).union(*(traits for _, traits in asked.values()))
        unsettled -= survey.traits_of(row) | (settled - asked.keys())
        # A question that only confirms the program is about no rows in particular.
        listed = (t for t in settled if survey.is_new(t) or survey.counts[t] < len(survey.outputs))
        rows = set[Row]().union(*map(rows_with, listed)) - first
        for trait in unsettled:
            rows -= rows & rows_with(trait)  # An intersection only goes through the smaller set.
        questions.append(Question(row, about, rows))
    return questions


def one_of_each_kind(
    hazards: Mapping[Trait, float], survey: Survey, known: Iterable[Row]
) -> list[Row]:
    """Rows that between them have every trait that the examples and the `known` rows lack.

    The riskiest come first.
    """
    rows = []
    covered = set[Trait]().union(*(survey.traits_of(r) for r in known if r in survey.outputs))
    for trait in sorted(hazards, key=hazards.__getitem__, reverse=True):
        if trait not in covered:
            rows.append(survey.rows_read_with(trait)[0])
            covered |= survey.traits_of(rows[-1])
    return rows


def _to_ask_by(checker: RowChecker, hazards: Mapping[Trait, float]) -> dict[Trait, float]:
    """The hazards, of which each that must be asked about is raised so far that it will be."""
    return {t: own - log(SURE) if checker.must_ask(t) else own for t, own in hazards.items()}


def _riskiest(survey: Survey, hazards: Mapping[Trait, float]) -> Row:
    """Of some rows that have the greatest hazards, the one that has the most hazard in all.

    A common trait counts for a little more, since a mistake about it would spoil many rows.
    """
    rows = len(survey.outputs)
    stakes = {t: hazard + _PER_SHARE * survey.counts[t] / rows for t, hazard in hazards.items()}
    answered, candidates = set(survey.answered), []
    for trait in nlargest(_COMPARED, stakes, key=stakes.__getitem__):
        open_rows = [row for row in survey.rows_read_with(trait) if row not in answered]
        open_rows = open_rows or [row for row in survey.rows_with(trait) if row not in answered]
        candidates += open_rows[:: len(open_rows) // _COMPARED + 1]
    return max(candidates, key=lambda row: fsum(map(stakes.get, survey.traits_of(row), repeat(0))))
