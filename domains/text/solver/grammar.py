"""The search's grammar: for each nonterminal, the rules that may meet its specs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from synthmill.domains.text.operators import casing, concat, fields, positions, substring
from synthmill.domains.text.operators.choices import branching, conditionals, lookups
from synthmill.domains.text.operators.costs import CONSTANT_COST
from synthmill.domains.text.operators.dates import rules as dates
from synthmill.domains.text.operators.graphemes import fold
from synthmill.domains.text.operators.loops import in_place, joining
from synthmill.domains.text.operators.numbers import rules as numbers
from synthmill.domains.text.solver.context import TextContext
from synthmill.domains.text.solver.specs import (
    COLUMN,
    CUT,
    FIELD,
    PART,
    PIECE,
    PROGRAM,
    TAIL,
    TEXT,
    pivot,
)
from synthmill.search.core.space import INFINITY
from synthmill.search.deduction.deducer import OpenRule, Rule, Rules
from synthmill.search.deduction.spec import Spec


class _SourceCosts(NamedTuple):
    """The cost of the cheapest column or view that has a spec's text."""

    as_it_is: int
    in_any_case: int
    is_a_common_separator: bool


def _source_costs(context: TextContext, spec: Spec) -> _SourceCosts:
    index, text = pivot(spec)

    def least(text: str, cells: Sequence[str]) -> int:
        for cost, cell in zip(context.costs, cells if text else (), strict=False):
            if text in cell:
                return cost
        return INFINITY

    is_common = context.has_long_rows and not any(map(str.isalnum, text))
    cells, folded = context.rows[index], context.folded_rows[index]
    return _SourceCosts(least(text, cells), least(fold(text), folded), is_common)


def _copying(cost: int, any_case: bool = False) -> Callable[[TextContext, Spec], int]:
    """The bound for a rule that copies from the input, and adds at least `cost` to the column's."""

    def bound(context: TextContext, spec: Spec) -> int:
        if (found := context.memo.get(spec)) is None:
            found = context.memo[spec] = _source_costs(context, spec)
        # A long row has a separator in so many places that cutting it out would take most of the
        # search. It may still be a whole field.
        if cost > fields.FIELD_COST and found.is_a_common_separator:
            return INFINITY
        return min(found[any_case] + cost, INFINITY)

    return bound


def _splits(source: str, source_cost: int) -> list[Rule[TextContext]]:
    bound = _copying(source_cost + fields.FIELD_COST)
    return [
        Rule(fields.split, partial(fields.split_witness, source), bound),
        Rule(fields.match, partial(fields.match_witness, source), bound),
    ]


def _substrings(source: str, source_cost: int) -> Rule[TextContext]:
    bound = _copying(source_cost + substring.SUBSTRING_COST)
    return Rule(substring.substring, partial(substring.substring_witness, source), bound)


def _trims(source: str, source_cost: int) -> Rule[TextContext]:
    bound = _copying(source_cost + casing.TRIM_COST)
    return Rule(casing.trim, partial(casing.trim_witness, source), bound)


def _choosing(cost: int) -> Callable[[TextContext, Spec], int]:
    """The bound for a choice, which needs two examples and costs at least two constants more."""
    return lambda _, spec: cost + 2 * CONSTANT_COST if len(spec.constraints) > 1 else INFINITY


_CONVERTERS = [*dates.CONVERTERS, *numbers.CONVERTERS]
CONVERSIONS = [*(converter.conversion for converter in _CONVERTERS), joining.LOOPS]

_COLUMNS = [Rule(None, fields.column_witness, _copying(0))]
_FIELDS = _splits(COLUMN, 0)
_SUBSTRING = _substrings(COLUMN, 0)
_NESTED = [
    *_splits(FIELD, fields.FIELD_COST),
    _substrings(FIELD, fields.FIELD_COST),
    _substrings(TAIL, substring.SUBSTRING_COST + positions.ONE_SIDE_COST),
]
_CUTS = [*_FIELDS, _SUBSTRING, *_NESTED]
_TRIMMED_CUT = _trims(CUT, fields.FIELD_COST)
_PARTS = [*_COLUMNS, *_CUTS, _trims(COLUMN, 0), _TRIMMED_CUT]
LOOP = Rule(joining.join, joining.join_witness, joining.join_bound)
_IN_PLACE = Rule(in_place.rewrite, in_place.rewrite_witness, in_place.rewrite_bound)
_CONVERTING = [converter.rule for converter in _CONVERTERS]
_PIECES = [
    Rule(concat.constant, concat.constant_witness, concat.constant_bound),
    *_PARTS,
    *(
        Rule(case, partial(casing.case_witness, case), _copying(case.price(()), any_case=True))
        for case in casing.CASES
    ),
    *_CONVERTING,
    LOOP,
    _IN_PLACE,
]
# These are the simplest rules for each kind of piece: none nests one cut inside another.
PLAIN_PIECES = [*_COLUMNS, *_FIELDS, _SUBSTRING, *_CONVERTING]
_CONCAT = OpenRule(concat.concat, concat.concat_witness, (concat.concat_rest,), concat.concat_bound)

CHOICES = [
    Rule(None, conditionals.conditional_witness, _choosing(branching.CHOICE_COST)),
    Rule(None, lookups.lookup_witness, _choosing(branching.LOOKUP_COST)),
]
SEARCHING = [LOOP, *CHOICES]  # Their witness functions run whole searches of their own.
# The witness functions of these rules take a good part of a millisecond, or more.
SLOW = [_SUBSTRING, *_NESTED, _TRIMMED_CUT, *_CONVERTING, LOOP, *CHOICES]

# The shipped networks know a rule by its index in `GRAMMAR[PROGRAM]`, so keep that order.
GRAMMAR: Rules[TextContext] = {
    PROGRAM: [*_PIECES, _CONCAT, *CHOICES],
    TEXT: [*_PIECES, _CONCAT],
    PIECE: _PIECES,
    PART: _PARTS,
    CUT: _CUTS,
    FIELD: _FIELDS,
    TAIL: [Rule(substring.substring, substring.tail_witness, _copying(0))],
    COLUMN: _COLUMNS,
    **dates.GRAMMAR,
    **numbers.GRAMMAR,
}
