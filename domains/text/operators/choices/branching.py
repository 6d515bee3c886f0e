"""The operators that choose a branch (`if`, `or` and `lookup`), and which branch a row takes."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, product
from math import prod

from synthmill.domains.text.operators.concat import concat, constant, join
from synthmill.search.conditionals.cover import FALLBACK_COST
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, NoOutput, Row
from synthmill.search.program.language import Language
from synthmill.search.program.operators import operator

# A choice costs as much as several pieces, so the search uses one only as a last resort.
CHOICE_COST = 120
LOOKUP_COST = 100
# The search joins at most four choices of eight branches each. A sketch may join any number.
_MOST_COMBINATIONS = 8**4
_EMPTY = constant.call(Const(""))

Branch = Callable[[], str | NoOutput]


@operator(CHOICE_COST, name="if", lazy=True)
def conditional(
    test: Callable[[], bool | NoOutput], then: Branch, otherwise: Branch
) -> str | NoOutput:
    holds = test()
    return NO_OUTPUT if holds is NO_OUTPUT else then() if holds else otherwise()


@operator(CHOICE_COST + FALLBACK_COST, name="or", infix=" or ", lazy=True)
def fallback(first: Branch, second: Branch) -> str | NoOutput:
    value = first()
    return second() if value is NO_OUTPUT else value


@operator(LOOKUP_COST, lazy=True)
def lookup(*key_and_pairs: Branch) -> str | NoOutput:
    key = key_and_pairs[0]() if key_and_pairs else NO_OUTPUT
    for known, value in zip(key_and_pairs[1::2], key_and_pairs[2::2], strict=False):
        if key is not NO_OUTPUT and known() == key:
            return value()
    return NO_OUTPUT


@operator(0)
def nothing() -> str | NoOutput:
    return NO_OUTPUT


CHOOSERS = {op.name: op for op in (conditional, fallback, lookup)}

# The index of the argument that each choice takes on the way to a branch, from left to right.
Path = tuple[int, ...]


def is_choice(program: Expr) -> bool:
    """Whether the program is a choice, or a concatenation with a choice among its pieces.

    A concatenation with too many combinations of branches to list counts as a single branch.
    """
    pieces = concat.parts(program)
    has_choice = any(isinstance(p, Call) and p.operator in CHOOSERS for p in pieces)
    return has_choice and (not pieces[1:] or prod(map(_count, pieces)) <= _MOST_COMBINATIONS)


def _count(program: Expr) -> int:
    """How many branches the program has."""
    if isinstance(program, Call) and program.operator in CHOOSERS:
        return max(sum(_count(program.args[place]) for place in _places(program)), 1)
    if isinstance(program, Call) and program.operator == concat.name:
        return prod(map(_count, program.args))
    return 1


def _places(choice: Call) -> range:
    """The indexes of the arguments that are branches."""
    start, step = {conditional.name: (1, 1), fallback.name: (0, 1)}.get(choice.operator, (2, 2))
    return range(start, len(choice.args), step)


def branches(program: Expr) -> Iterator[tuple[Path, Expr]]:
    """Each program without choices that a row may run, with its path.

    A concatenation has one for each combination of its pieces' branches.
    """
    if not isinstance(program, Call) or not is_choice(program):
        yield (), program
    elif program.operator == concat.name:
        for chosen in product(*map(branches, program.args)):
            pieces = [piece for _, text in chosen for piece in concat.parts(text)]
            path = tuple(place for own, _ in chosen for place in own)
            yield path, join([piece for piece in pieces if piece != _EMPTY] or [_EMPTY])
    else:
        for place in _places(program):
            yield from (((place, *path), text) for path, text in branches(program.args[place]))


def routes(language: Language, program: Expr, rows: Sequence[Row]) -> list[Path | None]:
    """The path of the branch that each row takes, or None for a key that a lookup lacks."""
    return list(map(router(language, program), rows))


def router(language: Language, program: Expr) -> Callable[[Row], Path | None]:
    """Like `routes`, as a function of one row."""
    if not isinstance(program, Call) or not is_choice(program):
        return lambda _: ()
    if program.operator == concat.name:
        pieces = [router(language, piece) for piece in program.args if is_choice(piece)]
        return lambda row: _chained([route(row) for route in pieces])
    choose = _chooser(language, program)
    below = {place: router(language, program.args[place]) for place in _places(program)}

    def route(row: Row) -> Path | None:
        place = choose(row)
        return None if place is None else _chained([(place,), below[place](row)])

    return route


def _chained(paths: Sequence[Path | None]) -> Path | None:
    return None if None in paths else tuple([place for path in paths for place in path or ()])


def _chooser(language: Language, choice: Call) -> Callable[[Row], int | None]:
    """Gives the index of the argument that a row takes."""
    first = evaluator(choice.args[0], language.operators)
    if choice.operator == lookup.name:
        keys = [evaluator(key, language.operators) for key in choice.args[1::2]]

        def place(row: Row) -> int | None:
            value = first(row)
            places = (2 + 2 * n for n, key in enumerate(keys) if key(row) == value)
            return None if value is NO_OUTPUT else next(places, None)

        return place
    if choice.operator == conditional.name:
        return lambda row: 1 if first(row) is True else 2
    return lambda row: 1 if first(row) is NO_OUTPUT else 0


def _runs(program: Call) -> list[Expr]:
    """A concatenation's choices, and the texts between them."""
    groups = [list(pieces) for _, pieces in groupby(program.args, key=is_choice)]
    return [run for group in groups for run in (group if is_choice(group[0]) else [join(group)])]


def texts_run(language: Language, program: Expr, row: Row) -> Iterator[Expr]:
    """The longest parts without a choice, as the program is written, that make a row's output."""
    if not isinstance(program, Call) or not is_choice(program):
        yield program
    elif program.operator == concat.name:
        for run in _runs(program):
            yield from texts_run(language, run, row)
    elif (place := _chooser(language, program)(row)) is not None:
        yield from texts_run(language, program.args[place], row)


def with_texts(program: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """The program with each of its longest parts without a choice changed."""
    if not isinstance(program, Call) or not is_choice(program):
        return change(program)
    if program.operator == concat.name:
        return concat.call(*(with_texts(run, change) for run in _runs(program)))
    args = list(program.args)
    for place in _places(program):
        args[place] = with_texts(args[place], change)
    return Call(program.operator, tuple(args))
