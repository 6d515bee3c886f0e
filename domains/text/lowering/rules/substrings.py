"""Substrings: a slice, the text before or after a match, or else the text between two offsets."""

from synthmill.domains.text.lowering.operations import EMPTY, NULL, choose, concat, op, when
from synthmill.domains.text.lowering.regexes import dot_all, literal, named
from synthmill.domains.text.lowering.rules.tokens import (
    all_matches,
    one_class,
    overlaps_itself,
    searchable,
    source,
)
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.patterns import Pattern
from synthmill.domains.text.operators.positions import END, Boundary, Position
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Const, Expr

_MOST_REPEATS = 200  # Postgres repeats a group at most 255 times.


def graphemes(lower: Lowering, text: Expr) -> Expr | None:
    """The list of a text's graphemes, or None if they are just its code points."""
    lower.need(Feature.GRAPHEMES, text)
    pattern = lower.alphabet.grapheme
    return op("find_all", text, dot_all(pattern)) if pattern else None


def length(lower: Lowering, text: Expr) -> Expr:
    every = graphemes(lower, text)
    return op("size", every) if every else op("length", text)


def sliced(lower: Lowering, text: Expr, start: int, stop: int | None) -> Expr:
    if (start, stop) == (0, None):
        return text
    start, stop = (n and max(-(10**6), min(n, 10**6)) for n in (start, stop))  # type: ignore[assignment]
    every = graphemes(lower, text)
    return (
        op("join", op("sublist", every, start, stop), EMPTY)
        if every
        else op("slice", text, start, stop)
    )


def _substring(lower: Lowering, call: Call) -> Expr:
    text, (start, stop) = lower(call.args[0]), lower.constants(call)
    for position in start, stop:
        if isinstance(position, Boundary) and position != END:
            if not position.n or "" in position[:2]:
                return NULL
            text = searchable(lower, searchable(lower, text, position.left), position.right)
    if start == 0:
        return _side(lower, call, text, stop, is_before=True)
    if stop == END:
        return _side(lower, call, text, start, is_before=False)
    if (
        isinstance(start, int)
        and isinstance(stop, int)
        and (start < 0) == (stop < 0)
        and start <= stop
    ):
        return sliced(lower, text, start, stop)
    # Cutting at one end moves no position that is counted from the other end. But where the two
    # positions cross, it gives an empty text and not null.
    is_cuttable = _counts_from_start(start) or not _counts_from_start(stop)
    needs_empty = "empty" in lower.facts(call, str) and call != lower.result
    if is_cuttable and not (needs_empty or lower.is_strict or lower.has_fallback):
        if _counts_from_start(start):
            cut = _side(lower, call, _side(lower, call, text, stop, True), start, False)
        else:
            cut = _side(lower, call, _side(lower, call, text, start, False), stop, True)
        return op("nonempty", cut)
    first, last = (_offset(lower, call, text, position) for position in (start, stop))
    if first == last:
        return op("substring", text, first, last)
    return when(op("at_least", last, first), op("substring", text, first, last))


def _counts_from_start(position: Position) -> bool:
    return position != END and (position if isinstance(position, int) else position.n) >= 0


def _side(lower: Lowering, call: Call, text: Expr, position: Position, is_before: bool) -> Expr:
    """The text before a position, or after it."""
    if isinstance(position, int):
        return sliced(lower, text, *((0, position) if is_before else (position, None)))
    if position == END:
        return text if is_before else when(op("not_null", text), EMPTY)
    if (found := lower.rule("side")(lower, call, text, position, is_before)) is not None:
        assert isinstance(found, Call)
        return found
    offset = _offset(lower, call, text, position)
    return op("substring", text, *((0, offset) if is_before else (offset, op("length", text))))


def _side_by_regex(
    lower: Lowering, call: Call, text: Expr, position: Boundary, is_before: bool
) -> Expr | None:
    """One regular expression for the text on one side of a position, if there is a short one."""
    left, right, n = position
    pattern, skipped = left or right, abs(n) - 1
    assert pattern
    if (left and right) or skipped > _MOST_REPEATS:
        return None
    if classes := one_class(lower, pattern, text):
        inside, outside, is_run = classes
        match, gap = (f"{inside}+", f"{outside}+") if is_run else (inside, f"{outside}*")
        if n > 0:
            head, tail = f"^{outside}*{_repeated(match + gap, skipped)}", ".*"
        else:
            # A run has to start where the characters of other classes stop.
            head = f"^(?:.*{outside})?" if is_run and right else "^.*"
            match, tail = inside if left else match, f"{_repeated(gap + match, skipped)}{outside}*$"
    elif n == 1 or (n == -1 and isinstance(pattern, str) and not overlaps_itself(pattern)):
        own = source(lower, call, pattern, text)
        head, match, tail = "^.*?" if n > 0 else "^.*", f"(?:{own})" if "|" in own else own, ".*"
    else:
        return None
    may_be_empty = bool(right) == is_before
    if is_before:
        is_open = tail == ".*" or (not skipped and not head.endswith("?"))
        parts = (
            f"^({head[1:]}{match})" if left else f"^({head[1:]}){match}",
            "" if is_open else tail,
        )
    else:
        is_open = head == "^.*?" or tail != ".*" or (not skipped and n > 0)
        parts = (
            "" if is_open else head,
            f"{match}({tail.removesuffix('$')})" if left else f"({match}{tail.removesuffix('$')})",
        )
        parts = parts[0], parts[1] + "$" * tail.endswith("$")
    whole = named(dot_all("".join(parts)), "head" if is_before else "tail")
    return op("extract", text, whole, 1, may_be_empty)


def _repeated(pattern: str, times: int) -> str:
    return pattern * times if times < 2 else f"(?:{pattern}){{{times}}}"


def _offset(lower: Lowering, call: Call, text: Expr, position: Position) -> Expr:
    """How many code points come before a position."""
    if isinstance(position, int) or position == END:
        return Const(0) if position == 0 else op("length", _side(lower, call, text, position, True))
    if (before := lower.rule("side")(lower, call, text, position, True)) is not None:
        return op("length", before)
    left, right, n = position
    if left and right:
        pattern, back = _pair(lower, call, text, left, right, n)
    else:
        pattern = source(lower, call, left or right or "", text)
        found = op("item", all_matches(lower, call, text, left or right or ""), n)
        back = op("length", found) if right else Const(0)
    # Each chunk ends with a match, so the chunks up to the nth end where that match does.
    chunks = op("find_all", text, f"(?s).*?(?:{pattern})")
    before = chunks if n == -1 else op("sublist", chunks, 0, n if n > 0 else n + 1)
    ends = op("length", op("join", before, EMPTY))
    end = when(op("at_least", op("size", chunks), abs(n)), ends)
    return end if back == Const(0) else op("subtract", end, back)


def _pair(
    lower: Lowering, call: Call, text: Expr, left: Pattern, right: Pattern, n: int
) -> tuple[str, Expr]:
    """A pattern for a match of `left` and the start of one of `right`, and that start's length."""
    lower.approximate(call)
    if lower.alphabet.grapheme:
        raise CannotExport("`between` can't be exported for text that has combining marks")
    first = source(lower, call, left, text)
    if isinstance(right, str):
        return f"(?:{first}){literal(right)}", Const(len(right))
    if classes := one_class(lower, right, text):
        return f"(?:{first}){classes[0]}", Const(1)
    second = source(lower, call, right, text)
    both = f"(?:{first})(?:{second})"
    found = op("item", op("find_all", text, both), n)
    return both, op("length", op("extract", found, f"^(?:{first})({second})$", 1, False))


def _zero_pad(lower: Lowering, call: Call) -> Expr:
    text, (width,) = lower(call.args[0]), lower.constants(call)
    lower.spend(max(width, 0))
    if width <= 0 or not graphemes(lower, text):
        return op("pad", text, width, "0") if width > 0 else text
    size = length(lower, text)
    zeros = op("substring", op("pad", EMPTY, width, "0"), size, width)
    return choose(op("at_least", size, width), text, concat(zeros, text))


RULES: dict[str, Rule] = {
    "substring": _substring,
    "side": _side_by_regex,
    "length": lambda lower, call: length(lower, lower(call.args[0])),
    "zero_pad": _zero_pad,
}
