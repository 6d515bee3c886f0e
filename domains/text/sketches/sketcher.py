"""Sketches of text programs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from synthmill.domains.text.language import Text
from synthmill.domains.text.operators import concat
from synthmill.domains.text.operators.casing import CASES, trim
from synthmill.domains.text.operators.choices.branching import fallback
from synthmill.domains.text.operators.choices.predicates import below
from synthmill.domains.text.operators.dates.moment import Moment
from synthmill.domains.text.operators.dates.writing import formats
from synthmill.domains.text.operators.loops.bodies import ITEM
from synthmill.domains.text.operators.numbers.numerals import numerals, patterns_for
from synthmill.domains.text.operators.patterns import Token, matched, unmatched
from synthmill.domains.text.sketches.bank_grammar import (
    COMPUTED,
    FREE_FORM,
    grammar,
    kind_at,
    kind_of,
)
from synthmill.domains.text.sketches.proposals import ARITHMETIC, operands, proposing
from synthmill.domains.text.solver.specs import DATE, TEXT
from synthmill.domains.text.typed.cells import NUMBERS
from synthmill.search.deduction.chains import listed
from synthmill.search.deduction.combinators import Calls, each, of_lambda
from synthmill.search.deduction.spec import ANYTHING, UNKNOWN, Constraint, Spec
from synthmill.search.deduction.witnesses import IDEMPOTENT, concatenation, piece
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Const,
    Expr,
    Hole,
    Lambda,
    Let,
    Row,
    fresh_names,
    walk,
)
from synthmill.search.program.typecheck import Place
from synthmill.search.program.types import signature_of
from synthmill.search.program.witness import Chains, Witness, chain
from synthmill.search.skeletons.constraints import Passes, among, is_exact
from synthmill.search.skeletons.sketch import Sketch, Sketcher, Slot, in_scope

_MOST_WORK = 1_000_000  # Past this, an output isn't cut into a loop's results.
# By operator, the arguments that are texts of the output.
_PIECES = {"concat": slice(None), "if": slice(1, None), "or": slice(None)}
_PIECES["lookup"] = slice(2, None, 2)


def _between(out: Any, items: Sequence[str], gaps: Sequence[str]) -> Calls | None:
    """Constrains a loop's result for each item, where the results lie between known gaps."""
    if out is UNKNOWN or len(items) ** 2 * len(out) > _MOST_WORK:
        return each(items, ANYTHING)
    parts = tuple(part for gap in gaps for part in (gap, UNKNOWN))[:-1]
    constraints = []
    # Where the gaps don't determine the cuts, results of equal length are the likeliest.
    size = (len(out) - sum(map(len, gaps))) // (len(items) or 1)
    for place, start in enumerate(accumulate(map(len, gaps[:-1][: len(items)]))):
        even = out[start + place * size :][:size]
        if (constraint := _of_piece(out, parts, 2 * place + 1)) is None:
            return None
        is_open = not is_exact(constraint) and constraint.accepts(even)
        constraints.append(Passes(constraint.accepts, (even,)) if is_open else constraint)
    return each(items, constraints) if items or out == gaps[0] else None


def _of_piece(out: str, parts: Row, position: int) -> Constraint | None:
    witness, others = piece(position), parts[:position] + parts[position + 1 :]
    options, is_all = listed(witness, out, others)
    assert witness.test
    return among(options) if is_all else Passes(partial(witness.test, out, *others))


def _joining(out: Any, items: Sequence[str], separator: str) -> Calls | None:
    return _between(out, items, ["", *[separator] * (len(items) - 1), ""])


def _rewriting(out: Any, text: str, token: Token) -> Calls | None:
    return _between(out, matched(text, token), unmatched(text, token))


def _date_formats(part: int, out: str, date: Any) -> Iterable[str]:
    """The patterns, or their languages, that write a date as the output."""
    return (pair[part] for pair in formats([date], Spec.exactly(TEXT, [out]))) if out else ()


def _number_patterns(out: str) -> Iterator[str]:
    return (pattern for shown in numerals(out) for pattern in patterns_for((shown,)))


def _suggesting(position: int, options: Callable[..., Any], given: Sequence[int] = ()) -> Chains:
    last = Witness(position, options, is_complete=False)
    return chain(*map(Witness, given), last, rarity=None, is_sound=False)


# The text search has rules of its own for whole specs. These witness functions serve sketches.
_WITNESSES: dict[str, Chains] = {
    "format_date": _suggesting(1, partial(_date_formats, 0), given=[0])
    + _suggesting(2, partial(_date_formats, 1), given=[0]),
    "format_number": _suggesting(0, lambda out: (shown.near.value for shown in numerals(out)))
    + _suggesting(1, _number_patterns),
    **{
        name: _suggesting(0, partial(operands, name, 0), given=[1])
        + _suggesting(1, partial(operands, name, 1), given=[0])
        for name in ARITHMETIC
    },
    "join": of_lambda(_joining, arity=3, position=2),
    "rewrite": of_lambda(_rewriting, arity=3, position=2),
    **{operator.name: IDEMPOTENT for operator in (*CASES, trim)},
    **dict.fromkeys(["squeeze", "unaccent", "strip_marks"], IDEMPOTENT),
}


class TextSketcher(Sketcher):
    language: Text
    node_work = 200

    def witnesses(self, call: Call) -> Chains:
        if call.operator == concat.concat.name:
            return concatenation(len(call.args))
        return _WITNESSES.get(call.operator, ())

    def constraint(self, output: str) -> Constraint:
        """An output that is a number is also met by the same number written otherwise."""
        if self.language.output_type in NUMBERS:
            return Passes(partial(self.language.meets, expected=output), (output,))
        return super().constraint(output)

    def with_outputs(self, term: Expr, rows: Iterable[Row]) -> Expr:
        fails = NO_OUTPUT in map(self.language.evaluator(term), rows)
        return fallback.call(term, _as_piece(Const(""))) if fails else term

    def typed(self, expr: Expr, types: Sequence[str]) -> Sketch:
        expr, places = self.language.check_sketch(
            expr, types, lambda _, __, taken: fresh_names([ITEM], taken)
        )
        calls = (part for part in walk(expr) if isinstance(part, Call))
        beside = {arg: call.args for call in calls for arg in call.args if isinstance(arg, Hole)}
        kinds = {hole: self._kind(hole, own, beside.get(hole, ())) for hole, own in places.items()}
        slots = {}
        for hole, place in places.items():
            variables = in_scope(hole, [str] * (len(types) - 1), place.scope)
            slot = self._slot(variables, place, kinds[hole], hole.is_constant)
            is_solved_for = slot.propose or kinds[hole] == "date pattern"
            needs = _needed(hole, beside.get(hole, ()), kinds) if is_solved_for else ()
            slots[hole] = slot._replace(needs=frozenset(needs))
        return Sketch(_as_piece(expr), slots, self)

    def _kind(self, hole: Hole, place: Place, args: Sequence[Expr]) -> str:
        """The type checker takes a side of `<` for a number, even if the other is a date."""
        sides = (self.language.operators[arg.operator] for arg in args if isinstance(arg, Call))
        if place.operator == below.name and any(signature_of(s, 0)[1] is Moment for s in sides):
            return DATE
        return kind_at(self.language, place, hole.is_constant)

    def _slot(self, variables: dict[Expr, Any], place: Place, kind: str, is_constant: bool) -> Slot:
        # The text search takes only texts for its inputs.
        usable = {
            variable: own
            for variable, type in variables.items()
            if kind in COMPUTED and (own := kind_of(type)) and (kind != TEXT or type is str)
        }
        return Slot(
            tuple(usable),
            partial(grammar, self.language, kind, [*usable.values()], is_constant),
            self.language if kind == TEXT and usable else None,
            is_boolean=place.type is bool,
            is_complete=kind == TEXT,
            is_small=kind not in (*COMPUTED, *FREE_FORM),
            hidden=frozenset(place.scope),
            propose=proposing(self.language, place.operator, place.position),
        )


def _needed(hole: Hole, args: Sequence[Expr], kinds: Mapping[Hole, str]) -> Iterator[Hole]:
    """The holes in a call's other arguments. Of two bare ones, only a constant waits for a term."""

    def is_constant(each: Hole) -> bool:
        return each.is_constant or kinds[each] not in COMPUTED

    for arg in args:
        if not isinstance(arg, Hole) or is_constant(hole) > is_constant(arg):
            yield from (part for part in walk(arg) if isinstance(part, Hole))


def _as_piece(expr: Expr) -> Expr:
    """A constant that is part of the output is a call, which has a cost, and prints bare."""
    return concat.constant.call(expr) if isinstance(expr, Const) else _with_pieces(expr)


def _with_pieces(expr: Expr) -> Expr:
    match expr:
        case Call(name, args):
            pieces = range(len(args))[_PIECES.get(name, slice(0))]
            own = (_as_piece(a) if i in pieces else _with_pieces(a) for i, a in enumerate(args))
            return Call(name, tuple(own))
        case Lambda(params, body):
            return Lambda(params, _as_piece(body))
        case Let(name, value, body):
            return Let(name, _with_pieces(value), _as_piece(body))
    return expr
