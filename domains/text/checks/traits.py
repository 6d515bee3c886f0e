"""How a text program behaves on a row: what it finds, what lies beside that, and what it writes.

Each part of the program is a *site*, which has traits on each row that reaches it. Saved programs
record sites and traits by these names and numbers, so neither may change its meaning.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import combinations, count, pairwise
from typing import Any, NamedTuple

from synthmill.domains.text.checks import observations as observe
from synthmill.domains.text.checks.observations import Observations
from synthmill.domains.text.operators.choices.branching import Path, branches, router
from synthmill.domains.text.operators.concat import concat, constant_text
from synthmill.domains.text.operators.loops.bodies import as_program
from synthmill.domains.text.operators.origins import calls_in
from synthmill.domains.text.operators.patterns import LETTERS_OR_DIGITS, matched
from synthmill.search.diagnostics.survey import Trait, Traits
from synthmill.search.program.evaluate import Evaluator
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Expr,
    Input,
    Lambda,
    Row,
    inputs_of,
)
from synthmill.search.program.language import Language

BRANCH = "branch"  # Every row that takes a branch has a trait of this name.
_MOST_COMPARED = 6  # So many pieces or columns are compared with each other.
_MOST_ITEMS = 20  # A loop's body is observed on so many items of a row.


class Site(NamedTuple):
    branch: Path | None  # None for rows that are blank or have no output.
    number: int  # It tells the sites of one program apart.
    role: str  # An operator's name, or what the text is to the program, such as `cell`.


class Observer(NamedTuple):
    """A site, and a function that gives its groups of traits on a row with an output."""

    site: Site
    read: Callable[[Row, str], Iterable[Traits]]


class TextTraits:
    """A `TraitReader` for one program."""

    def __init__(self, language: Language, program: Expr) -> None:
        self._language, self._numbers = language, count()
        self._route = router(language, program)
        self._columns = inputs_of(program)
        self._blank, self._misfit = (self._site(None, role) for role in ("blank", "misfit"))
        self._pieces = {path: concat.parts(text) for path, text in branches(program)}
        self.observers = {path: list(self._of_branch(path)) for path in self._pieces}
        self._runs = {p: list(map(language.evaluator, some)) for p, some in self._pieces.items()}

    def __call__(self, row: Row, output: Any) -> list[Traits]:
        cells = [row[column] for column in self._columns] or row
        if self._language.is_blank(tuple(cells)):
            return [_group(self._blank, (("blank", 1),))]
        path = self._route(row)
        if path is None or output is NO_OUTPUT:
            runs = self._runs.get(path, []) if path is not None else []
            failing = next((n for n, run in enumerate(runs) if run(row) is NO_OUTPUT), None)
            return [_group(self._misfit, observe.misfit(cells, path, failing))]
        return [group for observer in self.observers[path] for group in observer.read(row, output)]

    def _of_branch(self, path: Path) -> Iterator[Observer]:
        pieces = self._pieces[path]
        yield self._observer(path, BRANCH, lambda *_: [((BRANCH, 1),)])
        whole = [piece.index for piece in pieces if isinstance(piece, Input)]
        for column in self._columns:
            if column not in whole:
                yield self._observer(path, "cell", partial(_of_cell, column))
        for a, b in pairwise(self._columns[:_MOST_COMPARED]):
            yield self._observer(path, "cells", partial(_of_cells, a, b))
        yield from self._of_pieces(path, pieces)
        constants = " ".join(constant_text(piece) or "" for piece in pieces)
        texts = [*LETTERS_OR_DIGITS.findall(constants), *constants.split()]
        runs = [self._language.evaluator(p) for p in pieces if constant_text(p) is None]
        compare = partial(_of_output, self._columns, [*dict.fromkeys(texts)], runs[:_MOST_COMPARED])
        yield self._observer(path, "output", compare)

    def _of_pieces(self, path: Path, pieces: Sequence[Expr]) -> Iterator[Observer]:
        for piece in dict.fromkeys(pieces):
            if constant_text(piece) is None:
                role = piece.operator if isinstance(piece, Call) else "column"
                run = self._language.evaluator(piece)
                yield self._observer(path, f"{role} piece", partial(_of_piece, run))
        for call in dict.fromkeys(call for piece in pieces for call in calls_in(piece)):
            if call.args and isinstance(body := call.args[-1], Lambda):
                yield from self._of_loop(path, call, concat.parts(as_program(body.body)))
            elif of_call := observe.CALLS.get(call.operator):
                runs = list(map(self._language.evaluator, (call, *call.args)))
                yield self._observer(path, call.operator, partial(_of_call, of_call, runs))

    def _of_loop(self, path: Path, loop: Call, body: Sequence[Expr]) -> Iterator[Observer]:
        source, second = map(self._language.evaluator, loop.args[:2])

        def items(row: Row) -> Sequence[str]:
            found: Any = source(row)
            return matched(found, second(row)) if isinstance(found, str) else found

        def on_items(read: Callable[[Row, str], Iterable[Traits]], row: Row, _: str) -> Any:
            return {group for item in items(row)[:_MOST_ITEMS] for group in read((item,), "")}

        yield self._observer(path, loop.operator, lambda row, _: [(("items", len(items(row))),)])
        for site, read in self._of_pieces(path, body):
            yield Observer(site, partial(on_items, read))

    def _observer(
        self, path: Path, role: str, look: Callable[[Row, str], Iterable[Observations]]
    ) -> Observer:
        site = self._site(path, role)
        group = lru_cache(1 << 14)(partial(_group, site))  # Equal groups then share their memory.
        return Observer(site, lambda row, output: map(group, look(row, output)))

    def _site(self, path: Path | None, role: str) -> Site:
        return Site(path, next(self._numbers), role)


def _group(site: Site, observations: Observations) -> Traits:
    return Traits([Trait(site, name, value) for name, value in observations])


def _of_cell(column: int, row: Row, _: str) -> Iterable[Observations]:
    return observe.text(row[column])


def _of_cells(a: int, b: int, row: Row, _: str) -> Iterable[Observations]:
    return [observe.pair(row[a], row[b])]


def _of_piece(run: Evaluator, row: Row, _: str) -> Iterable[Observations]:
    return observe.text(run(row))


def _of_call(
    look: Callable[..., Iterable[Observations]], runs: Sequence[Evaluator], row: Row, _: str
) -> Iterable[Observations]:
    return look(*[run(row) for run in runs])


def _of_output(
    columns: Sequence[int], constants: Sequence[str], runs: Sequence[Evaluator], row: Row, text: str
) -> Iterable[Observations]:
    values = [run(row) for run in runs] if len(runs) > 1 else ()
    equal = sum((a == b) << n for n, (a, b) in enumerate(combinations(values, 2)))
    cells = " ".join([row[column] for column in columns] or row)
    return observe.output(text, cells, constants, equal)
