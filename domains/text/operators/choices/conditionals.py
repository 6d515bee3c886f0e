"""The witness function for conditionals.

A conditional is one decision list for the whole output, or a concatenation in which only some parts
have one. The second kind learns what the outputs share from all the examples, and each optional
part on its own, so it also fits combinations of those parts that no example has.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from synthmill.domains.text.operators.choices.branching import branches, is_choice
from synthmill.domains.text.operators.choices.decisions import (
    MOST_INVENTIONS,
    Fitted,
    learn_bands,
    learn_decisions,
)
from synthmill.domains.text.operators.choices.segments import Segment, Texts, joined, segmentations
from synthmill.domains.text.operators.concat import concat, join
from synthmill.domains.text.operators.costs import JOIN_COST
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.subsearch import fit_branch, narrowed
from synthmill.search.core.ranker import distinct, rank
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.expression import Expr, Term, inputs_of

_MOST_CHOICES = 4  # A concatenation has at most this many choices among its pieces.
# One decision list for the whole output is kept as an alternative if it costs up to this much more.
_MARGIN = 40
_DECIMAL = re.compile(r"\d+[.,]\d+")


def conditional_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    """Yields the cheapest conditionals, and their best variants that differ in one predicate."""
    problem, language = deducer.problem, deducer.context.language
    found = list(_fit_by_segments(deducer, ceiling))
    if not _explains(found):
        costs = [language.cost(each.expr) + _MARGIN for each in found]
        whole = learn_decisions(deducer, problem.outputs, min([ceiling, *costs]))
        found += [whole] if whole and whole.inventions <= MOST_INVENTIONS else []
    for fitted in (each for each in found if is_choice(each.expr)):
        terms = [language.term(expr, deducer.rows) for expr in (fitted.expr, *fitted.variants)]
        yield (terms[0],)
        # Predicates differ little in cost, so only the ranker can say which few are worth keeping.
        if fitted.variants:
            ranked = rank(problem, distinct(terms), language.ranker)
            yield from ((term,) for term, _ in ranked[: problem.keep])


def has_optional_copies(deducer: TextDeducer, ceiling: int) -> bool:
    """Whether empty cells and missing keys explain all that sets the examples apart."""
    return _explains(_fit_by_segments(deducer, ceiling))


def _explains(found: Iterable[Fitted]) -> bool:
    return any(each.is_guarded and is_choice(each.expr) for each in found)


def _fit_by_segments(deducer: TextDeducer, ceiling: int) -> Iterator[Fitted]:
    """Programs that are learned one segment of the outputs at a time. They may have no choice."""
    rows, outputs = deducer.problem.inputs, deducer.problem.outputs
    for segments in segmentations(rows, outputs) if all(outputs) else ():
        fitted = _by_segments(deducer, segments, ceiling)
        if fitted and fitted.inventions <= MOST_INVENTIONS:
            yield fitted


def _by_segments(deducer: TextDeducer, segments: Sequence[Segment], ceiling: int) -> Fitted | None:
    """A concatenation with some piece that all the rows take from their input."""
    spans = list(_spans(deducer, segments, ceiling))
    unfitted = [texts for texts, plain in spans if plain is None]
    shared = [plain for _, plain in spans if plain]
    if len(unfitted) > _MOST_CHOICES or not any(inputs_of(term.expr) for term in shared):
        return None
    # Where several parts differ from row to row, they most likely differ by the row's layout.
    if sum(all(texts) and not learn_bands(deducer, texts) for texts in unfitted) > 1:
        return None
    room = ceiling - sum(term.cost for term in shared) - JOIN_COST * len(unfitted)
    parts = []
    for texts, plain in spans:
        part = Fitted(plain.expr) if plain else learn_decisions(deducer, texts, room)
        if part is None or (len(unfitted) == 1 and all(texts) and _is_a_default(part)):
            return None
        parts.append(part)
        room -= 0 if plain else deducer.language.cost(part.expr)
    exprs = [part.expr for part in parts]
    variants = [
        _concatenated([*exprs[:place], variant, *exprs[place + 1 :]])
        for place, part in enumerate(parts)
        for variant in part.variants
    ]
    inventions, is_guarded = sum(p.inventions for p in parts), all(p.is_guarded for p in parts)
    return Fitted(_concatenated(exprs), variants, inventions, is_guarded)


def _is_a_default(part: Fitted) -> bool:
    """Whether a choice gives a copy or a constant, by the row's layout.

    The rest of the output then depends on the layout too, though the examples may not show that.
    """
    are_constant = {not inputs_of(text) for _, text in branches(part.expr)}
    return len(are_constant) > 1 and not part.is_guarded


def _concatenated(exprs: Sequence[Expr]) -> Expr:
    return join(piece for expr in exprs for piece in concat.parts(expr))


def _spans(
    deducer: TextDeducer, segments: Sequence[Segment], ceiling: int
) -> Iterator[tuple[Texts, Term | None]]:
    """Yields each segment with its program, or with None if it needs a choice.

    A segment that every example has, but that no concatenation fits, is yielded word by word.
    """

    def fit(texts: Texts) -> Term | None:
        problem = narrowed(replace(deducer.problem, outputs=texts), range(len(texts)))
        return fit_branch(deducer, problem, ceiling)

    for segment in segments:
        texts = joined(segment)
        if not all(texts):
            yield texts, None
        elif len(segments) > 1 and (plain := fit(texts)):
            yield texts, plain
        else:
            runs = groupby(segment, key=lambda token: token[0][0].isalnum())
            words = [joined(list(run)) for _, run in runs]
            has_several = len(words) > 1
            while words:
                # A computed number fits only as a whole.
                number = joined(words[:3])
                if all(map(_DECIMAL.fullmatch, number)) and (plain := fit(number)):
                    yield number, plain
                    del words[:3]
                else:
                    yield (word := words.pop(0)), fit(word) if has_several else None
