"""`join`, a loop that runs one program on each item of a list and joins the results."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter

import regex

from synthmill.domains.text.operators.costs import COLUMN_COST
from synthmill.domains.text.operators.fields import FIELD_COST
from synthmill.domains.text.operators.graphemes import cuts, fold
from synthmill.domains.text.operators.loops.bodies import (
    ITEM,
    Pairs,
    could_have_a_body,
    search_body,
    simple_body,
)
from synthmill.domains.text.operators.loops.lists import Items, Lists, lists_of
from synthmill.domains.text.operators.loops.substrings import (
    LONGEST_SEPARATOR,
    chains,
    loop_substrings,
    middles,
)
from synthmill.domains.text.operators.rewrites import filler_cost
from synthmill.domains.text.shapes import layout
from synthmill.domains.text.solver.context import Conversion, TextContext, TextDeducer
from synthmill.domains.text.solver.specs import required_texts
from synthmill.search.core.space import INFINITY
from synthmill.search.deduction.deducer import Case
from synthmill.search.deduction.spec import Spec
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, Lambda, NoOutput
from synthmill.search.program.operators import operator

# A loop over two items costs about as much as two pieces.
_LOOP_COST = 40
_MOST_SEARCHES = 10  # How many searches for a body one spec may start.
_ROWS_COUNTED = 8
_SEPARATOR = regex.compile(r"[^\p{L}\p{N}]+")

LOOPS = Conversion(_LOOP_COST + FIELD_COST + COLUMN_COST, loop_substrings, chains)
Texts = Sequence[tuple[str, bool]]  # As `required_texts` gives them.


@operator(
    lambda _, separator, body: _LOOP_COST + filler_cost(separator),
    fuel=lambda items, separator, _: len(separator) * len(items),
)
def join(items: Items, separator: str, body: Callable[[str], str | NoOutput]) -> str | NoOutput:
    parts = [part for part in map(body, items) if part is not NO_OUTPUT]
    return separator.join(parts) if len(parts) == len(items) else NO_OUTPUT


def join_bound(context: TextContext, spec: Spec) -> int:
    """It is enough that one example may hold a loop, since an example with one item shows none."""
    if LOOPS in context.conversions:
        for index, (text, is_whole) in enumerate(required_texts(spec)):
            if (
                text in context.substrings(LOOPS, index)
                if is_whole
                else _chain_at(context, index, text)
            ):
                return LOOPS.cost
    return INFINITY


def _chain_at(context: TextContext, example: int, text: str) -> list[str]:
    """The separators of those `chains` of the example that the text starts with."""
    found = chains(context.rows[example], context.problem.outputs[example])
    return [separator for chain, separator in found.items() if text.startswith(chain)]


def join_witness(deducer: TextDeducer, spec: Spec, ceiling: int) -> Iterator[Case]:
    """Splits the texts at each separator, aligns the parts with each list, and finds a body."""
    texts = required_texts(spec)
    middle = as_middle(deducer.problem.outputs, texts)
    searches = 0
    key, memo = (join, *(middle or texts)), deducer.context.memo
    if key not in memo:
        memo[key] = list(_choices(deducer, middle or texts))
    for cost, separator, lists, makers, pairs in memo[key]:
        if cost >= ceiling:
            break
        body = simple_body(pairs)
        may_search = middle and searches < _MOST_SEARCHES and not body
        if may_search and could_have_a_body(pairs) and _needs_a_loop(deducer, lists, makers[0]):
            searches += 1
            body = search_body(deducer, pairs, ceiling - cost)
        if body:
            function = deducer.language.term(Lambda((ITEM,), body), deducer.rows)
            for maker in makers:
                yield (
                    deducer.language.term(maker, deducer.rows),
                    deducer.literal(separator),
                    function,
                )


def as_middle(outputs: tuple[str, ...], texts: Texts) -> Texts:
    """The exact texts for a loop that makes all of each output but the constants at its ends.

    Empty if the spec is for any other part of the outputs.
    """
    for parts in middles(outputs):
        if parts[0] == texts[0][0] and all(map(str.startswith, (t for t, _ in texts), parts)):
            return [(part, True) for part in parts]
    return []


def _choices(
    deducer: TextDeducer, texts: Texts
) -> Iterator[tuple[int, str, Lists, list[Expr], Pairs]]:
    """The separators and lists whose items pair up with the texts' parts, cheapest first."""
    found = [""]
    for index, (text, _) in enumerate(texts):
        found += _chain_at(deducer.context, index, text) + _SEPARATOR.findall(text)
    # Punctuation beside a separator may belong to the items.
    found += [gap[1:] for gap in found] + [gap[:-1] for gap in found]
    separators = [gap for gap in dict.fromkeys(found) if len(gap) <= LONGEST_SEPARATOR]
    first, choices = texts[0][0], []
    for separator in separators:
        price, count = filler_cost(Const(separator)), first.count(separator) + bool(first)
        for lists, (cost, makers) in lists_of(deducer).items():
            if not separator or len(lists[0]) == count:
                choices.append((_LOOP_COST + price + cost, separator, lists, makers))
    for choice in sorted(choices, key=itemgetter(0)):
        if pairs := _pairs(choice[2], choice[1], texts):
            yield *choice, pairs


def _needs_a_loop(deducer: TextDeducer, lists: Lists, maker: Expr) -> bool:
    """False if every row has two items, since two concatenated pieces then do as well."""
    items = evaluator(maker, deducer.language.operators)
    others = (
        some for some in map(items, deducer.problem.sample[:_ROWS_COUNTED]) if some is not NO_OUTPUT
    )
    return {len(some) for some in (*lists, *others) if some} != {2}


def _pairs(lists: Lists, separator: str, texts: Texts) -> Pairs:
    """Pairs each item with its part of the text. Empty if the text doesn't split like the list."""
    pairs: list[tuple[str, str]] = []
    for items, (text, is_whole) in zip(lists, texts, strict=True):
        if separator:
            parts = text.split(separator) if text else []
            if len(parts) != len(items) if is_whole else len(parts) < len(items):
                return ()
            # If only a prefix of the text is required, the end of the last item's part is unknown.
            pairs += zip(items[: len(items) - (not is_whole)], parts, strict=False)
        elif is_whole:
            if len(parts := _unseparated(items, text)) != len(items):
                return ()
            pairs += zip(items, parts, strict=True)
    if len({item for item, _ in pairs}) != len(set(pairs)) or not all(part for _, part in pairs):
        return ()
    return tuple(dict.fromkeys(pairs))


def _unseparated(items: Items, text: str) -> list[str]:
    """Splits a text with no separator into parts as long as their items, or all of one layout."""
    if len(text) == sum(map(len, items)) and fold(text) == fold("".join(items)):
        return [text[a:b] for a, b in pairwise(accumulate(map(len, items), initial=0))]
    offsets = cuts(text)
    size, left_over = divmod(len(offsets) - 1, len(items) or 1)
    parts = [text[a:b] for a, b in pairwise(offsets[::size])] if size and not left_over else []
    return parts if len({layout(part.lower()) for part in parts}) == 1 or size == 1 else []
