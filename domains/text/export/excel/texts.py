"""Formulas that cut texts and search them. An offset is the count of characters before a place."""

from synthmill.domains.text.export.excel.formulas import fn, joined, minus, plus, times
from synthmill.domains.text.lowering.operations import unguarded, when
from synthmill.domains.text.lowering.rules.tokens import overlaps_itself
from synthmill.search.program.expression import Call, Const, Expr

# This stands in for other text while a formula works. Cells are taken not to have it.
MARKER = "\x01"
DIGITS = tuple(range(10))


def length(text: Expr) -> Expr:
    guard, text = unguarded(text)
    match text:
        case Const(value):
            return Const(len(value))
        case Call("within", (Call("LEFT", (_, offset)), _)):  # As `between` makes it.
            return when(guard, offset)
    return when(guard, fn("LEN", text))


def within(text: Expr, whole: Expr) -> Expr:
    """The text, with a note that it is no longer than `whole`."""
    return fn("within", text, whole)


def room(text: Expr) -> Expr:
    """A short formula for a length that the text doesn't exceed."""
    match unguarded(text)[1]:
        case Call("within", (_, whole)):
            return room(whole)
        case Call("LEFT" | "RIGHT" | "MID" | "TRIM" | "UPPER" | "LOWER" | "PROPER", (whole, *_)):
            return room(whole)
        case Call("SUBSTITUTE", (whole, Const(old), Const(new))) if len(new) <= len(old):
            return room(whole)
    return length(text)


def substituted(text: Expr, old: str, new: str) -> Expr:
    return text if old == new else fn("SUBSTITUTE", text, old, new)


def translated(text: Expr, old: str, new: str) -> Expr:
    """Replaces each character of `old` by the one of `new` in its place."""
    pairs = list(zip(old, new, strict=True))
    # A character that is replaced later waits as a control character until then.
    waiting = {b: chr(n + 1) for n, (_, b) in enumerate(pairs) if b in old[n + 1 :]}
    for a, b in pairs:
        text = substituted(text, a, waiting.get(b, b))
    for b, stand_in in waiting.items():
        text = substituted(text, stand_in, b)
    return text


def between(text: Expr, start: Expr, stop: Expr) -> Expr:
    """The text between two offsets that lie within it."""
    size = minus(stop, start)
    if stop == length(text):
        if start == Const(0):
            return text
        is_fixed = isinstance(unguarded(size)[1], Const)
        return fn("RIGHT", text, size) if is_fixed else fn("MID", text, plus(start, 1), room(text))
    if start == Const(0):
        return within(fn("LEFT", text, stop), text)
    return fn("MID", text, plus(start, 1), size)


def sliced(text: Expr, start: int, stop: int | None) -> Expr:
    if stop is not None and stop < 0:
        head = fn("LEFT", text, fn("MAX", plus(length(text), stop), 0))
        return sliced(head, start - stop * (start < 0), None) if start else head
    if start < 0:
        return fn("RIGHT", text, -start)
    if not start:
        return text if stop is None else fn("LEFT", text, stop)
    return fn("MID", text, start + 1, room(text) if stop is None else max(stop - start, 0))


def count(text: Expr, part: Expr) -> Expr:
    lost, size = minus(length(text), fn("LEN", fn("SUBSTITUTE", text, part, ""))), length(part)
    return lost if size == Const(1) else fn("/", lost, size)


def find(part: Expr, text: Expr, start: Expr | int = 0) -> Expr:
    """The offset of a part's first occurrence from an offset on."""
    first = plus(start, 1)
    return minus(fn("FIND", part, text, *[first] * (first != Const(1))), 1)


def occurrence(text: Expr, part: Expr, n: Expr | int) -> Expr:
    """The offset of a part's nth occurrence. A negative constant counts from the end."""
    if n == 1:
        return find(part, text)
    if n == 2:
        return find(part, text, plus(find(part, text), length(part)))
    which = plus(count(text, part), n + 1) if isinstance(n, int) and n < 0 else n
    return find(Const(MARKER), fn("SUBSTITUTE", text, part, MARKER, which))


def field(text: Expr, separator: Expr, n: int) -> Expr:
    size = length(separator)
    if n > 0:
        start = plus(occurrence(text, separator, n - 1), size) if n > 1 else Const(0)
        # A separator at the end would join one that the text ends with half of.
        if not isinstance(separator, Const) or overlaps_itself(separator.value):
            return field(fn("SUBSTITUTE", text, separator, "\x02"), Const("\x02"), n)
        return between(text, start, occurrence(joined(text, separator), separator, n))
    last = fn("RIGHT", spread(text, separator, MARKER), times(-n, room(text)))
    own = substituted(last if n == -1 else fn("LEFT", last, room(text)), MARKER, "")
    value = within(own, text)
    return value if n == -1 else when(fn(">=", count(text, separator), -n - 1), value)


def spread(text: Expr, separator: Expr, filler: str) -> Expr:
    """The text with so much filler for each separator that each part lies in a stretch of its own.

    Each stretch is as long as `room` says.
    """
    return fn("SUBSTITUTE", text, separator, fn("REPT", filler, room(text)))


def stretch(text: Expr, separator: Expr, filler: str, n: Expr | int) -> Expr:
    """The nth part between separators, with filler around it."""
    size = room(text)
    return fn("MID", spread(text, separator, filler), plus(times(minus(n, 1), size), 1), size)


def word(text: Expr, n: int) -> Expr:
    """The nth word of a text whose only white space is spaces."""
    words, size, space = squeezed(text), room(text), Const(" ")
    wide = spread(words, space, " ")
    if n > 0:
        own = fn("LEFT", wide, size) if n == 1 else stretch(words, space, " ", n)
    else:
        own = fn("RIGHT", wide, times(-n, size))
    value = within(fn("TRIM", fn("LEFT", own, size) if n < -1 else own), text)
    if n < -1:
        return when(fn(">=", count(words, space), -n - 1), value)
    return when(fn("<>", words if abs(n) == 1 else value, ""), value)


def squeezed(text: Expr) -> Expr:
    bare = unguarded(text)[1]
    return text if isinstance(bare, Call) and bare.operator == "TRIM" else fn("TRIM", text)


def places(text: Expr, more: int = 0) -> Expr:
    """An array of the numbers from 1, at least up to the text's length."""
    return fn("ROW", fn("INDIRECT", joined("1:", plus(room(unguarded(text)[1]), more))))


def character(text: Expr, shift: int = 0, more: int = 0, filler: str = " ") -> Expr:
    """An array of the text's characters, each taken from so many places further on."""
    padded = joined(filler * -shift, text)
    return fn("MID", padded, plus(places(text, more), max(shift, 0)), 1)


def concatenated(array: Expr) -> Expr:
    """LOOKUP has its arguments evaluated as arrays, even in an ordinary formula."""
    return fn("LOOKUP", 1, (1,), fn("CONCAT", array))


def place(text: Expr, tests: Expr, n: int) -> Expr:
    """The nth place, from 1, where an array of tests on the text's characters holds."""
    if n == 1:
        # The factor makes numbers of the tests, and an array even of a single one.
        return fn("MATCH", 1, fn("INDEX", fn("*", (1,), tests), 0), 0)
    if n == -1:
        return fn("LOOKUP", 2, fn("/", 1, tests), places(text))
    return fn("SUMPRODUCT", fn("AGGREGATE", 14 + (n > 0), 6, fn("/", places(text), tests), abs(n)))


def first_digit(text: Expr, start: Expr) -> Expr:
    """The offset of the first digit from an offset on, or else one past the text."""
    return minus(fn("MIN", plus(find(Const(DIGITS), joined(text, "0123456789"), start), 1)), 1)


def lacks(text: Expr, parts: tuple[str | int, ...]) -> Expr:
    if len(parts) == 1:
        return fn("ISERROR", fn("FIND", parts[0], text))
    return fn("=", fn("COUNT", fn("FIND", parts, text)), 0)


def is_one_of(text: Expr, options: tuple[str, ...]) -> Expr:
    """It ignores case."""
    return fn("OR", fn("=", text, options)) if options[1:] else fn("=", text, options[0])


def equal(a: Expr, b: Expr) -> Expr:
    """`=` ignores case, and tells a number from its digits. So it serves only for punctuation."""
    is_plain = isinstance(b, Const) and b.value.isascii() and not any(map(str.isalnum, b.value))
    return fn("=" if is_plain else "EXACT", a, b)
