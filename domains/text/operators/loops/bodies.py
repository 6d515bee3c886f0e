"""Synthesises a loop's body, the program that it runs on each item."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.casing import lower, title, upper
from synthmill.domains.text.operators.concat import constant_cost
from synthmill.domains.text.operators.costs import COLUMN_COST
from synthmill.domains.text.operators.dates.names import is_name
from synthmill.domains.text.operators.graphemes import common_start, fold, strip_marks
from synthmill.domains.text.operators.patterns import LETTERS_OR_DIGITS
from synthmill.domains.text.operators.substring import substring
from synthmill.domains.text.shapes import marks_in
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.subsearch import cheapest
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import Const, Expr, Input, Var, with_leaves

ITEM = "item"
_MOST_COST = 180  # The most that a body may cost, not counting the constants at its ends.
_LONGEST_CLIPPING = 4  # The longest prefix of an item's word that a body is assumed to take.
_AFTER_NUMBERS = "am", "pm", "st", "nd", "rd", "th", "k", "m", "b"

# A body's examples: each item, and the part of the output that the body must give for it.
Pairs = tuple[tuple[str, str], ...]


@cached(256)
def simple_body(pairs: Pairs) -> Expr | None:
    """The item or its initial, in some case, if that fits. This is cheap enough to try anywhere."""
    for is_initial, case in product((False, True), (None, lower, title, upper)):
        for item, part in pairs:
            text = substring.function(item, 0, 1) if is_initial else item
            if (case.function(text) if case else text) != part:
                break
        else:
            body = substring.call(Var(ITEM), Const(0), Const(1)) if is_initial else Var(ITEM)
            return case.call(body) if case else body
    return None


@cached(256)
def could_have_a_body(pairs: Pairs) -> bool:
    """A quick filter that saves most searches for a body.

    Each word and punctuation mark of an item's output must be in all the outputs, or come from that
    item.
    """
    if not pairs or len(dict(pairs)) < len(pairs):
        return False
    marks = [marks_in(part) for _, part in pairs]
    constant = marks[0].intersection(*marks[1:])
    for (item, part), own in zip(pairs, marks, strict=True):
        edges = (part[at] for at in (0, -1) if any(p[at] != part[at] for _, p in pairs))
        if not marks_in(item) >= (own - constant) | marks_in("".join(edges)):
            return False
    words = [set(LETTERS_OR_DIGITS.findall(fold(part))) for _, part in pairs]
    shared = words[0].intersection(*words[1:]) if len(pairs) > 1 else set()
    for (item, _), own in zip(pairs, words, strict=True):
        sources = LETTERS_OR_DIGITS.findall(f"{fold(strip_marks(item))} {fold(item)}")
        if not own or not all(_may_come_from(word, sources) for word in own - shared):
            return False
    return any(own - shared for own in words)


def _may_come_from(word: str, sources: Sequence[str]) -> bool:
    if word in sources or (
        len(word) <= _LONGEST_CLIPPING and any(s.startswith(word) for s in sources)
    ):
        return True
    is_converted = word.isdecimal() or word in _AFTER_NUMBERS or is_name(word)
    return is_converted and any(map(str.isdecimal, sources))


def search_body(deducer: TextDeducer, pairs: Pairs, ceiling: int) -> Expr | None:
    """Finds a body by CEGIS: searches on two items, and adds any item that the answer fails."""
    searched = list(pairs[:2])
    while True:
        inputs, outputs = tuple((item,) for item, _ in searched), tuple(o for _, o in searched)
        problem = replace(
            deducer.problem,
            inputs=inputs,
            outputs=outputs,
            probes=(),
            weights=(),
            sample=(),
            keep=1,
        )
        ends = common_start(outputs) + " " + common_start([output[::-1] for output in outputs])
        # The search pays for the item as for a column, but in a body the item is free.
        most = min(ceiling + 2 * COLUMN_COST, _MOST_COST + constant_cost(ends))
        if (found := cheapest(deducer, problem, most, is_coarse=True)) is None:
            return None
        run = evaluator(found.expr, deducer.language.operators)
        failed = next((pair for pair in pairs if run(pair[:1]) != pair[1]), None)
        if failed is None:
            return with_leaves(found.expr, lambda leaf: Var(ITEM) if leaf == Input(0) else leaf)
        searched.append(failed)


def as_program(body: Expr) -> Expr:
    """A loop's body as a program with the item as its one input."""
    return with_leaves(body, lambda leaf: Input(0) if leaf == Var(ITEM) else leaf)
