"""The lists that a loop can run over: a text's matches or items, perhaps filtered or reordered."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import cast

from synthmill.domains.text.operators.fields import FIELD_COST, split_all
from synthmill.domains.text.operators.graphemes import cuts
from synthmill.domains.text.operators.loops.substrings import LONGEST_CELL
from synthmill.domains.text.operators.patterns import (
    DIGIT,
    HUMP,
    LETTER,
    LINE,
    TOKEN,
    TOKENS,
    Pattern,
    Token,
    literal_cost,
    locator_price,
    matched,
    pattern_expr,
    tokens_like,
)
from synthmill.domains.text.operators.rewrites import replace, squeeze
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.search.program.expression import Call, Const, Expr
from synthmill.search.program.fuel import ITEM_SIZE
from synthmill.search.program.operators import Operator, operator, priced_by_literals

Items = tuple[str, ...]
Lists = tuple[Items, ...]  # A list expression's value on each example.
_MOST_DELIMITERS = 12
_MOST_WORDS = 8
_CHUNKS = 2, 3, 4, 5
_PLAIN_TOKENS = [TOKEN[name] for name in ("word", "digits", "number", "letters", "alphanumeric")]
_LOOP_TOKENS = (*(token for token in TOKENS if token.name != "spaces"), HUMP, LINE, DIGIT, LETTER)


@operator(FIELD_COST)
def matches(text: str, token: Token) -> Items:
    return tuple(matched(text, token))


def _items_price(delimiter: str) -> int:
    """Other punctuation than this seldom separates the items of a list, so it costs more."""
    is_usual = not set(delimiter).isdisjoint(",;|/\\\n\t_+&、，；")
    return FIELD_COST + literal_cost(delimiter) + 12 * (not is_usual)


@operator(priced_by_literals(_items_price))
def items(text: str, delimiter: str) -> Items:
    return tuple(filter(None, map(str.strip, split_all(text, delimiter))))


@operator(lambda _, delimiter: FIELD_COST + 8 + locator_price(delimiter))
def after_each(text: str, delimiter: str) -> Items:
    return tuple(split_all(text, delimiter)[1:])


@operator(lambda _, part: 6 + locator_price(part), fuel=lambda every, _: sum(map(len, every)))
def having(every: Items, part: str) -> Items:
    return tuple([item for item in every if part in item])


@operator(lambda _, n: 12 if n == Const(-1) else 14)
def drop(every: Items, n: int) -> Items:
    return every[n:] if n >= 0 else every[:n]


@operator(FIELD_COST + 14, fuel=lambda text, _: ITEM_SIZE * len(text))
def chunks(text: str, size: int) -> Items:
    offsets = [*cuts(text)[: -1 : max(size, 1)], len(text)]
    return tuple([text[a:b] for a, b in pairwise(offsets)])


@operator(50)
def reverse(every: Items) -> Items:
    return every[::-1]


@operator(50, fuel=lambda every: sum(map(len, every)))
def sort(every: Items) -> Items:
    return tuple(sorted(every, key=lambda item: (item.casefold(), item)))


@operator(30)
def unique(every: Items) -> Items:
    return tuple(dict.fromkeys(every))


LISTS = matches, items, after_each, chunks, having, drop, reverse, sort, unique


def lists_of(deducer: TextDeducer) -> dict[Lists, tuple[int, list[Expr]]]:
    """Enumerates list expressions, and groups them by their values on the examples.

    Each group has its least cost and its cheapest few expressions.
    """
    context = deducer.context
    if matches not in context.memo:
        found: dict[Lists, list[Expr]] = {}
        # Views that replace punctuation are left out, since the loop's separator does that.
        views = [
            v
            for v in context.views
            if isinstance(v.expr, Call) and not _replaces_punctuation(v.expr)
        ]
        words = (
            word.strip(",;") for word in " ".join(deducer.problem.outputs).split()[:_MOST_WORDS]
        )
        tokens = [*_LOOP_TOKENS, *dict.fromkeys(t for word in words for t in tokens_like(word))]
        for column in (*deducer.inputs, *views):
            deducer.problem.budget.check()
            texts = column.values[: len(deducer.problem.inputs)]
            if max(map(len, texts)) <= LONGEST_CELL:
                for expr, lists in _lists(column.expr, texts, context.literals, tokens):
                    found.setdefault(lists, []).append(expr)
        cost, keep = deducer.language.cost, deducer.problem.keep
        ranked = {lists: sorted(exprs, key=cost)[: keep + 1] for lists, exprs in found.items()}
        context.memo[matches] = {lists: (cost(exprs[0]), exprs) for lists, exprs in ranked.items()}
    return cast(dict[Lists, tuple[int, list[Expr]]], context.memo[matches])


def _replaces_punctuation(view: Call) -> bool:
    return view.operator == squeeze.name or (
        view.operator == replace.name and view.args[2] != Const("")
    )


def _lists(
    column: Expr, texts: Sequence[str], literals: list[str], tokens: list[Token]
) -> Iterator[tuple[Expr, Lists]]:
    delimiters = [s for s in literals if s.strip(" \r\n") and any(s in text for text in texts)]
    del delimiters[_MOST_DELIMITERS:]
    for size in _CHUNKS if all(map(str.isalnum, texts)) else ():
        if size < max(map(len, texts)):
            yield chunks.call(column, Const(size)), tuple(chunks.function(t, size) for t in texts)
    firsts: list[tuple[Operator, Pattern]] = [(matches, token) for token in tokens]
    for maker, pattern in firsts + list(product((items, after_each), delimiters)):
        lists = tuple([maker.function(text, pattern) for text in texts])
        if max(map(len, lists)) < 2:
            continue
        yield (expr := maker.call(column, pattern_expr(pattern))), lists
        changes: list[tuple[Operator, tuple[str | int, ...]]] = []
        if maker is items or pattern in _PLAIN_TOKENS:
            changes += [(drop, (-1,)), (drop, (1,)), (reverse, ()), (sort, ()), (unique, ())]
        if maker is items or pattern is TOKEN["word"]:
            changes += [(having, (s,)) for s in delimiters if len(s) == 1 and s != pattern]
        for change, args in changes:
            changed = tuple([change.function(some, *args) for some in lists])
            if changed != lists and max(map(len, changed)) > 1:
                yield change.call(expr, *map(Const, args)), changed
