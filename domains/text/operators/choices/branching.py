"""The operators that choose a branch (`if`, `or` and `lookup`), and which branch a row takes."""

from collections.abc import Callable, Iterator, Sequence

from synthmill.search.conditionals.cover import FALLBACK_COST
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Call, Expr, NoOutput, Row
from synthmill.search.program.language import Language
from synthmill.search.program.operators import operator

# A choice costs as much as several pieces, so the search uses one only as a last resort.
CHOICE_COST = 120
LOOKUP_COST = 100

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

Path = tuple[int, ...]  # The indexes of the arguments that lead from a program's root to a branch.


def is_choice(program: Expr) -> bool:
    return isinstance(program, Call) and program.operator in CHOOSERS


def branches(program: Expr, path: Path = ()) -> Iterator[tuple[Path, Expr]]:
    """Each branch of nested choices, with its path. A program with no choice is its only branch."""
    if not isinstance(program, Call) or not is_choice(program):
        yield path, program
        return
    start, step = {conditional.name: (1, 1), fallback.name: (0, 1)}.get(program.operator, (2, 2))
    for place in range(start, len(program.args), step):
        yield from branches(program.args[place], (*path, place))


def routes(language: Language, program: Expr, rows: Sequence[Row]) -> list[Path | None]:
    """The path of the branch that each row takes, or None for a key that a lookup lacks."""
    return list(map(router(language, program), rows))


def router(language: Language, program: Expr) -> Callable[[Row], Path | None]:
    """Like `routes`, as a function of one row."""
    if not isinstance(program, Call) or not is_choice(program):
        return lambda _: ()
    first = evaluator(program.args[0], language.operators)
    if program.operator == lookup.name:
        keys = [evaluator(key, language.operators)(()) for key in program.args[1::2]]
        places = {key: 2 + 2 * keys.index(key) for key in keys}
    else:
        is_test = program.operator == conditional.name
        places = {True: 1, False: 2} if is_test else {True: 0, False: 1}
    below = {place: router(language, program.args[place]) for place in places.values()}

    def route(row: Row) -> Path | None:
        value = first(row)
        if program.operator != lookup.name:
            value = value is True if is_test else value is not NO_OUTPUT
        place = places.get(value)
        rest = None if place is None else below[place](row)
        return None if place is None or rest is None else (place, *rest)

    return route


def with_branch(program: Expr, path: Path, branch: Expr) -> Expr:
    """The program with the branch at `path` replaced."""
    if not path:
        return branch
    assert isinstance(program, Call)
    args = list(program.args)
    args[path[0]] = with_branch(args[path[0]], path[1:], branch)
    return Call(program.operator, tuple(args))
