"""Finds the pieces of a text that has a known layout, and tests them, as a pattern would."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from synthmill.domains.text.export.excel import texts
from synthmill.domains.text.export.excel.characters import is_cased, is_digit
from synthmill.domains.text.export.excel.formulas import fn, holds, joined, minus, negation, plus
from synthmill.domains.text.lowering import regexes
from synthmill.domains.text.lowering.operations import TRUE, all_of
from synthmill.search.core.domain import CannotExport
from synthmill.search.program.expression import Const, Expr

_DIGITS = "0123456789"
_LETTERS = "[A-Za-z]", "[a-z]"
_BUT_E = "[A-DF-Za-df-z]"
_WEEKDAY = re.compile(r"\(\?:Mon\|[A-Za-z|]+\)")
_TOKEN = re.compile(
    rf"({_WEEKDAY.pattern}|{regexes.ATOM.pattern}|.)(\{{\d+\}}|[*+]\??|)", re.DOTALL
)
_WORDS = r"\D*[^\d\s.,]\D*"  # Between two runs of digits.
_PROBES = "".join(map(chr, range(0x20, 0x7F))) + "−–"


class Piece(NamedTuple):
    characters: str  # A pattern for any one of those that it may hold.
    width: int | None = None  # None if it varies.
    literal: str = ""
    # Whether it surely starts with a digit, and whether it surely ends with one.
    digit_edges: tuple[bool, bool] = (False, False)
    test: Callable[[Expr], Expr] = lambda _: TRUE

    def admits(self, characters: str) -> bool:
        return any(re.match(self.characters, c, re.DOTALL) for c in characters)


class Scanned(NamedTuple):
    test: Expr
    texts: list[Expr]  # That of each piece.


def literal(text: str) -> Piece:
    return Piece(regexes.one_of(text), len(text), text, test=lambda t: texts.equal(t, Const(text)))


def pieces(pattern: str) -> list[Piece]:
    """The pieces of a pattern that is a sequence of classes and literals, as a context's is."""
    found = list[Piece]()
    for atom, repeat in _TOKEN.findall(pattern.replace(_WORDS, r"\D+")):
        width = None if repeat[:1] in ("*", "+") else int(repeat[1:-1] or 1)
        if atom == r"\d" and width and found and found[-1].characters == atom and found[-1].width:
            width += found.pop().width or 0
        piece = _piece(atom, width, repeat[:1] == "*")
        if piece.literal and found and found[-1].literal:
            piece = literal(found.pop().literal + piece.literal)
        found.append(piece)
    return found


def _piece(atom: str, width: int | None, may_be_empty: bool) -> Piece:
    if atom == r"\d" and not may_be_empty:
        return Piece(atom, width, digit_edges=(True, True), test=is_digit)
    if _WEEKDAY.fullmatch(atom):
        days = tuple(atom[3:-1].split("|"))
        return Piece(_LETTERS[0], 3, test=lambda text: texts.is_one_of(text, days))
    if atom in _LETTERS:
        return Piece(
            atom, width, test=is_cased if width else lambda t: texts.lacks(t, (*texts.DIGITS, " "))
        )
    if atom == _BUT_E and width == 1:
        return Piece(atom, 1, test=lambda text: all_of([is_cased(text), fn("<>", text, "e")]))
    if atom == "[^ -~]" and width == 1:
        return Piece(atom, 1, test=lambda text: fn(">", fn("UNICODE", text), ord("~")))
    if width is None and (atom in (".", r"\D") or atom.startswith("[^")):
        return Piece(atom)
    if (
        width
        and atom not in tuple("()|?^$.")
        and atom[0] != "["
        and not re.match(r"\\[dDsSwW]", atom)
    ):
        is_coded = atom[0] == "\\" and atom[1].isalpha()
        return literal((atom.encode().decode("unicode_escape") if is_coded else atom[-1]) * width)
    raise CannotExport("it has no regular expressions, which the text around a value needs")


def _forward(text: Expr, run: Sequence[Piece], start: Expr, effort: int) -> tuple[int, Expr] | None:
    """Which piece can be found first after a piece of varying width, and its offset."""
    for place, piece in enumerate(run[1:], 1):
        if effort == 0 and piece.literal:
            if not any(each.admits(piece.literal[0]) for each in run[:place]):
                return place, texts.find(Const(piece.literal), text, start)
        elif effort == 1 and piece.digit_edges[0]:
            if not any(each.admits(_DIGITS) for each in run[:place]):
                return place, texts.first_digit(text, start)
        elif effort == 2 and (others := _others(text, run[0], piece)):
            after = fn("*", others, fn(">", texts.places(text), start))
            return 1, minus(texts.place(text, others if start == Const(0) else after, 1), 1)
        if piece.width is None or effort == 2:
            break
    return None


def _backward(text: Expr, run: Sequence[Piece], stop: Expr, effort: int) -> tuple[int, Expr] | None:
    """The same from the end, with the pieces last first. The offset is that of a piece's end."""
    head = texts.between(text, Const(0), stop)
    for place, piece in enumerate(run[1:], 1):
        if effort == 0 and piece.literal:
            if not any(each.admits(piece.literal[-1]) for each in run[:place]):
                return place, plus(texts.occurrence(head, Const(piece.literal[-1]), -1), 1)
        elif effort == 1 and piece.digit_edges[1]:
            if not any(each.admits(_DIGITS) for each in run[:place]):
                return place, texts.place(head, is_digit(texts.character(head)), -1)
        elif effort == 2 and (others := _others(head, run[0], piece)):
            return 1, texts.place(head, others, -1)
        if piece.width is None or effort == 2:
            break
    return None


def _others(text: Expr, piece: Piece, neighbour: Piece) -> Expr | None:
    """An array of tests for the characters that end a piece, if its neighbour has only those."""
    own = "".join(c for c in _PROBES if piece.admits(c))
    if piece.admits("€") or neighbour.admits(own):
        return None
    # Excel and LibreOffice differ on finding an empty text, such as one past the end.
    return fn("ISERROR", fn("FIND", fn("LEFT", joined(texts.character(text), own[0])), own))


class _Scan:
    """The offsets between pieces, which are worked out from both ends of the text."""

    def __init__(self, text: Expr, layout: Sequence[Piece]) -> None:
        self.text, self.layout = text, layout
        self.offsets = {0: Const(0), len(layout): texts.length(text)}
        self.left, self.right = (
            0,
            len(layout),
        )  # The offsets up to `left` and from `right` are known.
        self.found = set[int]()  # These literals are known to be in their place.
        self.without_digits = set[int]()

    def run(self) -> bool:
        while True:
            self._take_fixed()
            if self.right - self.left <= 1:
                return True
            if not any(
                step(effort) for effort in range(3) for step in (self._next, self._previous)
            ):
                return False

    def _take_fixed(self) -> None:
        while self.right - self.left > 1 and (width := self.layout[self.left].width):
            self.left += 1
            self.offsets[self.left] = plus(self.offsets[self.left - 1], width)
        while self.right - self.left > 1 and (width := self.layout[self.right - 1].width):
            self.right -= 1
            self.offsets[self.right] = minus(self.offsets[self.right + 1], width)

    def _next(self, effort: int) -> bool:
        run = self.layout[self.left : self.right]
        if not (found := _forward(self.text, run, self.offsets[self.left], effort)):
            return False
        place, offset = found
        self.found.update([self.left + place] * (effort == 0))
        self.without_digits.update([self.left] * (effort == 1))
        self.left += 1
        self.offsets[self.left] = minus(offset, sum(each.width or 0 for each in run[1:place]))
        return True

    def _previous(self, effort: int) -> bool:
        run = self.layout[self.left : self.right][::-1]
        if not (found := _backward(self.text, run, self.offsets[self.right], effort)):
            return False
        place, offset = found
        self.right -= 1
        self.found.update([self.right - place] * (effort == 0 and run[place].width == 1))
        self.without_digits.update([self.right] * (effort == 1))
        self.offsets[self.right] = plus(offset, sum(each.width or 0 for each in run[1:place]))
        return True

    def piece(self, place: int) -> Expr:
        start, stop = self.offsets[place], self.offsets[place + 1]
        if (width := self.layout[place].width) and len(self.layout) > 1:
            is_last = place == len(self.layout) - 1
            return (
                fn("RIGHT", self.text, width)
                if is_last
                else texts.between(self.text, start, plus(start, width))
            )
        return texts.between(self.text, start, stop)

    def tests(self) -> Iterator[Expr]:
        for place, piece in enumerate(self.layout):
            start, stop = self.offsets[place], self.offsets[place + 1]
            if piece.width and plus(start, piece.width) != stop:
                yield fn("=", stop, plus(start, piece.width))
            if place not in self.found:
                yield piece.test(self.piece(place))
            if piece.width is None and piece.admits("€"):
                barred = [c for c in _PROBES if not piece.admits(c)]
                digits = texts.DIGITS * ("0" in barred and place not in self.without_digits)
                parts: tuple[str | int, ...] = (*digits, *(c for c in barred if c not in _DIGITS))
                if parts:
                    yield texts.lacks(self.piece(place), parts)


def scanned(text: Expr, layout: Sequence[Piece]) -> Scanned | None:
    """None if there is no telling where a piece ends."""
    if not layout:
        return Scanned(fn("=", text, ""), [])
    scan = _Scan(text, layout)
    if not scan.run():
        return None
    return Scanned(all_of(scan.tests()), list(map(scan.piece, range(len(layout)))))


def surroundings(
    before: Sequence[str], after: Sequence[str]
) -> Iterator[tuple[list[Piece], list[Piece]]]:
    """Each way to put contexts around a value."""
    return product(map(pieces, _widest(before)), map(pieces, _widest(after)))


def _widest(patterns: Sequence[str]) -> list[str]:
    """The patterns, less those of a fixed text that another admits."""

    def is_covered(pattern: str) -> bool:
        own = pieces(pattern)
        text = "".join(piece.literal for piece in own)
        others = (other for other in patterns if other != pattern)
        return all(p.literal for p in own) and any(re.fullmatch(other, text) for other in others)

    return [pattern for pattern in patterns if not is_covered(pattern)]


def matches(text: Expr, pattern: str) -> Expr:
    """The patterns that say when a date or a number is surely missing."""
    if pattern == r"\d":
        return negation(texts.lacks(text, texts.DIGITS))
    body = regexes.whole(pattern)
    options = body[3:-1] if body and body.startswith("(?:") else body or "|"
    tests = []
    for option in re.findall(r"(?:\\.|[^|\\])+", options):
        if found := scanned(text, pieces(option)):
            tests.append(holds(found.test))
    if not tests:
        raise CannotExport("it has no regular expressions, which `or` needs here")
    return fn("OR", *tests) if tests[1:] else tests[0]
