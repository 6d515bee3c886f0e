"""`read_number`, specialised to the layouts that were seen."""

from collections import defaultdict
from typing import NamedTuple

from synthmill.domains.text.lowering.facts import NO_SPARE_DIGITS, WHOLE_ROW
from synthmill.domains.text.lowering.layouts import numbers
from synthmill.domains.text.lowering.layouts.contexts import Context, sides
from synthmill.domains.text.lowering.layouts.numbers import Beside, Sign, Trait
from synthmill.domains.text.lowering.operations import (
    all_of,
    concat,
    first_that_holds,
    lookup,
    negated,
    op,
)
from synthmill.domains.text.lowering.regexes import either, literal, named
from synthmill.domains.text.lowering.rules.reading import check_variety, located, note_certainty
from synthmill.domains.text.lowering.state import Feature, Lowering, Rule
from synthmill.domains.text.operators.numbers.reading import MAGNITUDE_WORDS, STYLE_COSTS
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Call, Expr

# A number may have this many more digits and decimals than were seen. That usually leaves room for
# a product in the eighteen digits of the 64-bit decimals that SQL engines are quickest with.
_MORE_DIGITS, _MORE_DECIMALS = 2, 1
_USUAL = "1234{0}5", "-1{1}234{0}5", "$1 each"


class Number(NamedTuple):
    value: Expr
    whole: int  # It has at most so many digits before the decimal point, and `scale` after it.
    scale: int
    is_signed: bool
    written: Expr | None = None  # The text that it was read from, such as -1.50.
    sign_of: Expr | None = None  # If that number is negative, this one is written so even at zero.


class Notation(NamedTuple):
    """How the digits of a column's numbers are written."""

    mark: str
    groups: list[str]  # The marks between groups of three digits, and then between lakhs.
    lakhs: list[str]
    whole: int
    scale: int
    is_bare: bool
    exponent: int
    magnitudes: list[str]

    @property
    def pattern(self) -> str:
        wholes = [rf"\d{{1,{self.whole}}}"]
        most = (self.whole + 2) // 3 - 1
        wholes += [rf"[1-9]\d{{0,2}}(?:{literal(m)}\d{{3}}){{1,{most}}}" for m in self.groups]
        wholes += [
            rf"[1-9]\d?(?:{m}\d\d){{1,{(self.most_whole - 5) // 2}}}{m}\d{{3}}"
            for m in map(literal, self.lakhs)
        ]
        fraction = rf"{literal(self.mark)}\d{{1,{self.scale}}}"
        digits = either(wholes) + f"(?:{fraction})?" * bool(self.scale)
        exponent = r"(?:[eE][-+]?0?\d)?"
        return (
            either([digits, fraction][: 1 + self.is_bare])
            + exponent * bool(self.exponent)
            + either(["", *map(literal, self.magnitudes)])
        )

    @property
    def most_whole(self) -> int:
        """Groups round the number of digits up."""
        return (self.whole + 2) // 3 * 3 if self.groups or self.lakhs else self.whole

    @property
    def example(self) -> str:
        whole = f"1{self.groups[0]}234" if self.groups else "1234"
        shown = whole + f"{self.mark}5" * bool(self.scale) + "".join(self.magnitudes[:1])
        return f"{shown} (up to {self.whole} digits{f', {self.scale} decimals' * bool(self.scale)})"

    def plain(self, text: Expr) -> Expr:
        """The number as `parse_number` takes it."""
        if self.magnitudes:
            text = op("replace_pattern", text, r"\s?[A-Za-z]+$", "")
        for mark in dict.fromkeys([*self.groups, *self.lakhs]):
            text = op("replace", text, mark, "")
        return op("replace", text, ",", ".") if self.mark == "," and self.scale else text


def notation(lower: Lowering, call: Call) -> Notation:
    style, n = lower.constants(call)
    if style not in STYLE_COSTS or not n:
        raise CannotExport("an argument of `read_number` is invalid")
    if not lower.facts(call, Beside) and not lower.facts(call, Trait) and not lower.is_strict:
        other = "," if style[0] == "." else "."
        for usual in (*_USUAL, *["1K", "1M", "1B"] * style.endswith("K")):
            text = "; ".join([usual.format(style[0], other)] * min(abs(n), 10))
            lower.suppose(call, numbers.facts(text, style, n))
    traits = defaultdict[str, list[str | int]](list)
    for name, value in sorted(lower.facts(call, Trait)):
        traits[name].append(value)
    digits, decimals, exponent = (
        max(map(int, traits[name]), default=0) for name in ("digits", "decimals", "exponent")
    )
    if (traits["unknown"] or exponent > 9) and not lower.is_strict:
        raise CannotExport("a number has digits other than 0 to 9, or an exponent of 10 or more")
    if lower.is_strict:  # The engine reads the few rows that have more.
        digits, decimals, exponent = min(digits, 16), min(decimals, 17), min(exponent, 9)
    groups, lakhs, magnitudes = ([*map(str, traits[n])] for n in ("group", "lakhs", "magnitude"))
    has_room = NO_SPARE_DIGITS.value not in lower.facts(WHOLE_ROW, str)
    whole = max(digits, numbers.MANY_DIGITS) + _MORE_DIGITS * has_room
    scale = decimals and decimals + _MORE_DECIMALS * has_room
    is_bare = bool(traits["bare"]) and not lower.is_strict
    return Notation(style[0], groups, lakhs, whole, scale, is_bare, exponent, magnitudes)


def contexts_by_sign(
    lower: Lowering, call: Call, admits_minus: bool
) -> dict[Sign, tuple[list[str], list[str]]]:
    """What may stand before and after the number, for each way that this gives its sign."""
    groups = defaultdict[Sign, set[Beside]](set)
    for fact in lower.facts(call, Beside):
        groups[fact.sign].add(fact)
    for sign in [each for each in groups if each.kind == "+"]:
        signed = sign._replace(kind="minus")
        before = [fact for fact in groups[sign] if fact.context.is_before]
        is_tight = all(
            f.admits_minus and f.context.sound not in (None, *numbers.PLAIN) for f in before
        )
        if is_tight and len(before) <= 2 and (admits_minus or signed in groups):
            groups[signed] |= {_exact(fact) for fact in groups.pop(sign)}
    found = {
        s: sides([f.context for f in own], lower.is_strict) for s, own in sorted(groups.items())
    }
    check_variety(lower, call, sum(len(a) + len(b) - 1 for a, b in found.values()))
    return {sign: both for sign, both in found.items() if all(both)}


def _exact(fact: Beside) -> Beside:
    """A context that a minus sign may follow can't be generalised."""
    context = fact.context
    own = Context(True, context.sound, context.sound or "") if context.is_before else context
    return fact._replace(context=own)


def _read_number(lower: Lowering, call: Call, admits_minus: bool) -> Number:
    """`admits_minus` if a negative number takes no more code, even though none was seen."""
    text, digits = lower(call.args[0]), notation(lower, call)
    groups, cases, cores = contexts_by_sign(lower, call, admits_minus), [], []
    # Only Python reads the digits of other scripts, which would otherwise pass the guard.
    is_narrowed = lower.has(Feature.UNICODE_CLASSES) and not lower.has(Feature.PYTHON)
    pattern = digits.pattern.replace(r"\d", "[0-9]") if is_narrowed else digits.pattern
    for sign, (before, after) in groups.items():
        is_negative = sign.kind not in ("+", "minus")
        signed, noun = "-?" * (sign.kind == "minus") + pattern, "negative_" * is_negative + "number"
        test, core = located(text, before, signed, after, noun)
        cases.append((test, concat("-" * is_negative, digits.plain(core))))
        cores.append((test, core))
    note_certainty(lower, call, text, [test for test, _ in cases])
    traits = {trait.name for trait in lower.facts(call, Trait)}
    if "neighbour" in traits and "spaced" not in traits:  # The two could be one number, as 1 234.
        is_apart = negated(op("matches", text, named(numbers.SPACED_GROUP, "spaced_thousands")))
        cases = [(all_of([test, is_apart]), value) for test, value in cases]
    is_signed = any(sign.kind != "+" for sign in groups)
    lower.assume("numbers like", [digits.example])
    reach = digits.exponent
    whole, scale, written = digits.most_whole + reach, digits.scale + reach, first_that_holds(cases)
    value = op("parse_number", written, whole, scale)
    if digits.magnitudes:
        word = op("lower", op("replace_pattern", first_that_holds(cores), "^.*[^A-Za-z]", ""))
        places = {w.strip().lower(): MAGNITUDE_WORDS[w.strip().lower()] for w in digits.magnitudes}
        factor = lookup(word, [("", 1), *((name, 10**n) for name, n in places.items())])
        value, whole = op("multiply", value, factor, scale), whole + max(places.values())
    is_as_written = not digits.magnitudes and not digits.exponent
    return Number(value, whole, scale, is_signed, written if is_as_written else None)


RULES: dict[str, Rule] = {"read_number": _read_number}
