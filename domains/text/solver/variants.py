"""Variants of a program that differ from it in a few pieces, and still fit the examples."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from synthmill.domains.text.operators.casing import lower, title, upper
from synthmill.domains.text.operators.concat import concat, constant, constant_text, join
from synthmill.domains.text.operators.dates.writing import format_date
from synthmill.domains.text.operators.loops import joining
from synthmill.domains.text.operators.loops.bodies import ITEM
from synthmill.domains.text.operators.loops.lists import matches
from synthmill.domains.text.operators.numbers.reading import read_number
from synthmill.domains.text.operators.numbers.writing import format_number
from synthmill.domains.text.operators.origins import is_copy, is_cut, takes_a_part
from synthmill.domains.text.operators.substring import substring
from synthmill.domains.text.shapes import layout
from synthmill.domains.text.solver.context import TextDeducer
from synthmill.domains.text.solver.grammar import GRAMMAR, LOOP, PLAIN_PIECES
from synthmill.domains.text.solver.specs import PIECE, TEXT
from synthmill.search.core.ranker import Ranker
from synthmill.search.core.space import Problem
from synthmill.search.deduction.deducer import Rule
from synthmill.search.deduction.space import Screen
from synthmill.search.deduction.spec import Spec
from synthmill.search.diagnostics.checks import AS_PLAIN
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, Lambda, Term, Var
from synthmill.search.program.language import Language

_EXTRA_COST = 60  # How much more a piece of another kind may cost than the pieces it replaces.
_MOST_PIECES = 8
_SHORT = 3
_LONGEST_CODE = 12  # A number with more digits is not padded with zeros.
_INITIAL = Lambda((ITEM,), substring.call(Var(ITEM), Const(0), Const(1)))


class _Program:
    """A program as a list of pieces, any run of which can be synthesised again."""

    def __init__(self, deducer: TextDeducer, program: Expr, screen: Screen | None) -> None:
        self._deducer, self._screen = deducer, screen
        self.pieces = concat.parts(program)
        self.terms = [deducer.language.term(piece, deducer.rows) for piece in self.pieces]

    def texts(self, start: int, stop: int | None) -> list[str]:
        """What some of the pieces give together, on each example."""
        examples = range(len(self._deducer.problem.inputs))
        return ["".join([term.values[i] for term in self.terms[start:stop]]) for i in examples]

    def others(self, start: int, stop: int, rules: Sequence[object], more: int) -> list[Term]:
        """Single pieces to replace those from `start` to `stop`, costing at most `more` more."""
        deducer, texts = self._deducer, self.texts(start, stop)
        spec, outer = Spec.exactly(PIECE, texts), Spec.exactly(TEXT, self.texts(start, None))
        ceiling = deducer.language.cost(join(self.pieces[start:stop])) + more + 1
        return [
            term
            for index, rule in enumerate(GRAMMAR[PIECE] if all(texts) else ())
            if isinstance(rule, Rule) and rule in rules
            if not self._screen or self._screen.passes(outer, spec, index)
            if rule.bound(deducer.context, spec) < ceiling
            for term in deducer.derive(spec, rule, ceiling)
            if term.cost < ceiling
        ]

    def changed(self, start: int, stop: int, piece: Expr) -> Expr:
        return join([*self.pieces[:start], piece, *self.pieces[stop:]])

    def as_constant(self, place: int) -> Expr:
        """The piece as a constant if its text is the same on every example, or else as it is."""
        text, *others = set(self.texts(place, place + 1))
        return self.pieces[place] if others else constant.call(Const(text))


def as_plain(deducer: TextDeducer, expr: Expr, screen: Screen | None) -> Iterator[Expr]:
    """Variants with one copy or date replaced by a piece that is as cheap, whatever it scores."""
    program = _Program(deducer, expr, screen)
    for place, piece in enumerate(program.pieces):
        is_date = isinstance(piece, Call) and piece.operator == format_date.name
        if is_date or (takes_a_part(piece) and is_copy(piece)):
            for other in program.others(place, place + 1, GRAMMAR[PIECE], AS_PLAIN):
                yield program.changed(place, place + 1, other.expr)


def other_kinds(deducer: TextDeducer, expr: Expr, screen: Screen | None) -> Iterator[Expr]:
    """Variants that make some text with another kind of piece, even at a far higher cost.

    For example, a date is read and written again, where the program copies it.
    """
    program = _Program(deducer, expr, screen)
    pieces, count = program.pieces, len(program.pieces)
    is_short = [len(term.values[0]) <= _SHORT for term in program.terms]
    yield join(program.as_constant(i) if is_short[i] else pieces[i] for i in range(count))
    yield from _recased(program)
    yield from _initials(deducer, program)
    steadiest = list(pieces)
    for start, stop in combinations(range(count + 1), 2) if count <= _MOST_PIECES else ():
        is_all = stop - start == count
        if is_all or constant_text(pieces[start]) is constant_text(pieces[stop - 1]) is None:
            others = program.others(start, stop, [*PLAIN_PIECES, *[LOOP] * is_all], _EXTRA_COST)
            yield from (program.changed(start, stop, other.expr) for other in others)
            if stop == start + 1:
                yield program.changed(start, stop, program.as_constant(start))
                steadiest[start] = min([program.terms[start], *others], key=_layouts).expr
    yield join(steadiest)


def _layouts(piece: Term) -> int:
    """How many layouts a piece's values have. Each row with no output counts as one more."""
    found = {layout(value) for value in piece.values if value is not NO_OUTPUT}
    return len(found) + piece.values.count(NO_OUTPUT)


def with_padding(language: Language, problem: Problem, program: Expr) -> Expr:
    """The variant that pads copied digits with zeros to the width that all the examples have.

    Digits of a fixed width may be a code, whose leading zeros other rows have lost.
    """

    def padded(piece: Expr) -> Expr:
        values = (
            language.term(piece, problem.rows).values
            if is_copy(piece) and not is_cut(piece)
            else ()
        )
        if not values or not all(
            v is not NO_OUTPUT and v.isascii() and v.isdigit() for v in values
        ):
            return piece
        widths = list(map(len, values))
        if not min(widths) < min(widths[: len(problem.inputs)]) == max(widths) <= _LONGEST_CODE:
            return piece
        number = read_number.call(piece, Const("."), Const(1))
        return format_number.call(number, Const("0" * max(widths)))

    return join(map(padded, concat.parts(program)))


def _initials(deducer: TextDeducer, program: _Program) -> Iterator[Expr]:
    """A loop over the initials of all words, which examples of one word each can't call for."""
    for column in deducer.inputs:
        pairs = zip(column.values, program.texts(0, None), strict=False)
        if all(cell.isalpha() and text == substring.function(cell, 0, 1) for cell, text in pairs):
            yield joining.join.call(matches.call(column.expr, Call("word")), Const(""), _INITIAL)


def _recased(program: _Program) -> Iterator[Expr]:
    """Variants that force each copy into a case that it already has on the examples."""
    for case in lower, upper, title:
        yield join(
            case.call(piece)
            if is_copy(piece)
            and all(case.function(t) == t != t.swapcase() for t in program.texts(place, place + 1))
            else piece
            for place, piece in enumerate(program.pieces)
        )


def with_constants(language: Language, problem: Problem, program: Expr, ranker: Ranker) -> Expr:
    """Turns each piece into a constant, where the examples allow it and the score improves."""

    def score(pieces: list[Expr]) -> float:
        problem.budget.check()
        return ranker.score(problem, language.term(join(pieces), problem.rows))

    def freeze(pieces: list[Expr], place: int) -> list[Expr]:
        return [*pieces[:place], constant.call(Const(texts[place][0])), *pieces[place + 1 :]]

    pieces = list(concat.parts(program))
    texts = [language.term(piece, problem.inputs).values for piece in pieces]
    copies = [place for place, piece in enumerate(pieces) if constant_text(piece) is None]
    places = [place for place in copies if len(set(texts[place])) == 1]
    for place in sorted(places, key=lambda place: score(freeze(pieces, place))):
        pieces = min(pieces, freeze(pieces, place), key=score)
    return join(pieces)
