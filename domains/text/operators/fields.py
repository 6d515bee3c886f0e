"""Operators that select a field of a text: the nth between delimiters, or a token's nth match."""

from collections.abc import Iterator

from synthmill.domains.text.operators.graphemes import is_plain
from synthmill.domains.text.operators.patterns import (
    Token,
    locator_price,
    matched,
    nth_index,
    pattern_expr,
    spans,
    tokens_around,
    tokens_like,
    unmatched,
)
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.specs import COLUMN, pivot, source_spec
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Constraint, Spec
from synthmill.search.program.expression import NO_OUTPUT, NoOutput, Term
from synthmill.search.program.operators import operator

FIELD_COST = 4


def column_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    # A computed text is in the output whole, so any cut of it would fit by chance.
    uncut = deducer.context.computed_pieces if spec.type == COLUMN else ()
    for column in (*deducer.inputs, *deducer.context.views):
        if column.expr not in uncut:
            yield (column,)


@operator(lambda _, delimiter, n: FIELD_COST + locator_price(delimiter, n))
def split(text: str, delimiter: str, n: int) -> str | NoOutput:
    fields = split_all(text, delimiter)
    index = nth_index(n, len(fields))
    return NO_OUTPUT if index is None else fields[index]


def split_all(text: str, delimiter: str) -> list[str]:
    if not delimiter:
        return []
    if is_plain(text):
        return text.split(delimiter)
    return unmatched(text, delimiter)


def split_witness(
    source_type: str, deducer: TextDeducer, spec: Spec, ceiling: int
) -> Iterator[Case]:
    index, core = pivot(spec)
    for source in sources(source_type, deducer, spec, ceiling - FIELD_COST):
        for delimiter in literals_in(source, deducer):
            deducer.problem.budget.check()
            for n in _counts(
                split_all(source.values[index], delimiter), spec.constraints[index], core
            ):
                yield source, deducer.literal(delimiter), deducer.literal(n)


@operator(lambda _, token, n: FIELD_COST + locator_price(n))
def match(text: str, token: Token, n: int) -> str | NoOutput:
    starts, ends = spans(text, token)
    index = nth_index(n, len(starts))
    return NO_OUTPUT if index is None else text[starts[index] : ends[index]]


def match_witness(
    source_type: str, deducer: TextDeducer, spec: Spec, ceiling: int
) -> Iterator[Case]:
    index, core = pivot(spec)
    for source in sources(source_type, deducer, spec, ceiling - FIELD_COST):
        text = source.values[index]
        for token in [*tokens_around(core), *tokens_like(core)]:
            deducer.problem.budget.check()
            for n in _counts(matched(text, token), spec.constraints[index], core):
                yield source, deducer.fixed(pattern_expr(token)), deducer.literal(n)


def _counts(parts: list[str], constraint: Constraint, core: str) -> Iterator[int]:
    """The values of `n` that select an accepted part, counted from either end."""
    for index, part in enumerate(parts):
        if core in part and constraint.accepts(part):
            yield index + 1
            yield index - len(parts)


def sources(type: str, deducer: TextDeducer, spec: Spec, ceiling: int) -> list[Term]:
    """The terms of a nonterminal from which the spec's text could be cut."""
    return [term for term in deducer.terms(source_spec(type, spec)) if term.cost < ceiling]


def literals_in(source: Term, deducer: TextDeducer) -> list[str]:
    """The candidate delimiters that occur in the source on some row. Others would do nothing."""
    texts = "\0".join([text for text in source.values if text is not NO_OUTPUT])
    return [literal for literal in deducer.context.literals if literal in texts]
