"""How a text program behaves on a row: what it finds, what lies beside that, and what it writes.

Each part of the program is a *site*, which has traits on each row that reaches it. Saved programs
record sites and traits by these names and numbers, so neither may change its meaning.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import combinations, count, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from synthmill.domains.text.checks import observations as observe
from synthmill.domains.text.checks.observations import Observations
from synthmill.domains.text.operators.choices.branching import (
    Path,
    branches,
    conditional,
    lookup,
    router,
)
from synthmill.domains.text.operators.choices.predicates import below
from synthmill.domains.text.operators.concat import concat, constant_text
from synthmill.domains.text.operators.loops.bodies import as_program
from synthmill.domains.text.operators.origins import calls_in
from synthmill.domains.text.operators.patterns import LETTERS_OR_DIGITS, matched
from synthmill.search.diagnostics.survey import Trait, TraitReader, Traits
from synthmill.search.program.evaluate import Evaluator
from synthmill.search.program.expression import (
    NO_OUTPUT,
    Call,
    Expr,
    Input,
    Lambda,
    Row,
    free_variables,
    inputs_of,
    parts_of,
)
from synthmill.search.program.language import Language

BRANCH = "branch"  # Every row that takes a branch has a trait of this name.
_MOST_COMPARED = 6  # So many pieces or columns are compared with each other.
_MOST_ITEMS = 20  # A loop's body is observed on so many items of a row.


class Site(NamedTuple):
    number: int  # It tells the sites of one program apart.
    role: str  # An operator's name, or what the text is to the program, such as `cell`.
    branch: Path | None = None  # None for a part of the program, which branches may share.


class Observer(NamedTuple):
    """A site, and a function that gives its groups of traits on a row with an output."""

    site: Site
    read: Callable[[Row, str], Iterable[Traits]]


_Look = Callable[[Row, str], Iterable[Observations]]


class TextTraits(TraitReader):
    def __init__(self, language: Language, program: Expr) -> None:
        self._language, self._numbers = language, count()
        self._route, self._columns = router(language, program), inputs_of(program)
        self._run, self._plain = cache(self._remembering), cache(language.evaluator)
        tables = (c for c in calls_in(program) if c.operator == lookup.name and c.args)
        self._keys = [table.args[0] for table in tables]
        self._of_part = cache(self._observers_of)
        self._blank, self._misfit = (Site(next(self._numbers), r) for r in ("blank", "misfit"))
        self._compared = list(self._of_compared(program))
        self._pieces = {path: concat.parts(text) for path, text in branches(program)}
        self.observers = {path: list(self._of_branch(path)) for path in self._pieces}

    def __call__(self, row: Row, output: Any) -> list[Traits]:
        cells = tuple([row[column] for column in self._columns]) or row
        if self._language.is_blank(cells):
            return [_group(self._blank, (("blank", 1),))]
        path = self._route(row)
        if path is None:
            keys = "\0".join([str(self._plain(key)(row)) for key in self._keys])
            return [_group(self._misfit, (("no key", keys),))]
        if output is NO_OUTPUT:
            pieces = enumerate(self._pieces[path])
            failing = next((n for n, piece in pieces if self._plain(piece)(row) is NO_OUTPUT), None)
            return [_group(self._misfit, observe.misfit(cells, f"{path} {failing}"))]
        return [group for _, read in self.observers[path] for group in read(row, output)]

    def layout(self, row: Row, output: Any) -> Hashable:
        return observe.fine_layout("\0".join([*row, str(output)]))

    def _of_branch(self, path: Path) -> Iterator[Observer]:
        pieces = self._pieces[path]
        yield self._observer(BRANCH, lambda *_: [((BRANCH, 1),)], path)
        # A label depends on nothing but the value that is compared.
        if self._compared and not any(map(inputs_of, pieces)):
            yield from self._compared
            return
        for column in self._columns:
            if Input(column) not in pieces:
                yield self._observer("cell", partial(_of_text, itemgetter(column)), path)
        yield self._observer("row", partial(_of_unread, self._columns), path)
        for a, b in pairwise(self._columns[:_MOST_COMPARED]):
            yield self._observer("cells", partial(_of_cells, a, b), path)
        yield from self._of_pieces(pieces, None)
        constants = " ".join(constant_text(piece) or "" for piece in pieces)
        texts = [*LETTERS_OR_DIGITS.findall(constants), *constants.split()]
        runs = [self._run(piece) for piece in pieces if constant_text(piece) is None]
        compare = partial(_of_output, self._columns, [*dict.fromkeys(texts)], runs[:_MOST_COMPARED])
        yield self._observer("output", compare, path)

    def _of_compared(self, program: Expr) -> Iterator[Observer]:
        """For the numbers and dates of a decision list's first test, if that is a comparison."""
        match program:
            case Call(conditional.name, (Call(below.name, sides), *_)):
                for call in (c for side in sides for c in self._calls_in(side) if inputs_of(c)):
                    if call.operator in ("read_number", "read_date"):
                        runs = list(map(self._run, (call, *call.args)))
                        look = partial(observe.notation, observe.CALLS[call.operator])
                        yield self._observer("compared", partial(_of_call, look, runs))

    def _of_pieces(self, pieces: Sequence[Expr], loop: Call | None) -> Iterator[Observer]:
        parts = [(piece, True) for piece in pieces if constant_text(piece) is None]
        parts += [(call, False) for piece in pieces for call in self._calls_in(piece)]
        for expr, is_piece in dict.fromkeys(parts):
            yield from self._of_part(expr, is_piece, loop)

    def _observers_of(self, expr: Expr, is_piece: bool, loop: Call | None) -> list[Observer]:
        """For the text of a piece, or else for a call. Those in a `loop` are sites of their own."""
        name = expr.operator if isinstance(expr, Call) else "column"
        if is_piece or not isinstance(expr, Call):
            return [self._observer(f"{name} piece", partial(_of_text, self._run(expr)))]
        if expr.args and isinstance(body := expr.args[-1], Lambda):
            return [] if loop else list(self._of_loop(expr, concat.parts(as_program(body.body))))
        runs = list(map(self._run, (expr, *expr.args))) if name in observe.CALLS else []
        return [self._observer(name, partial(_of_call, observe.CALLS[name], runs))] if runs else []

    def _of_loop(self, loop: Call, body: Sequence[Expr]) -> Iterator[Observer]:
        source, second = map(self._run, loop.args[:2])

        def items(row: Row) -> Sequence[str]:
            found: Any = source(row)
            return matched(found, second(row)) if isinstance(found, str) else found

        def on_items(read: Callable[[Row, str], Iterable[Traits]], row: Row, _: str) -> Any:
            some = items(row)[:_MOST_ITEMS]
            return dict.fromkeys([group for item in some for group in read((item,), "")])

        yield self._observer(loop.operator, lambda row, _: [(("items", len(items(row))),)])
        # A sketch's loop may read more than its item, and its body is then not looked into.
        if not inputs_of(loop.args[-1]) and not any(map(free_variables, body)):
            for site, read in self._of_pieces(body, loop):
                yield Observer(site, partial(on_items, read))

    def _calls_in(self, expr: Expr) -> Iterator[Call]:
        """The calls that are sure to have a value wherever the expression has one."""
        if isinstance(expr, Call) and not self._language.operators[expr.operator].lazy:
            yield expr
            for arg in expr.args:
                yield from self._calls_in(arg)

    def _remembering(self, expr: Expr) -> Evaluator:
        """Runs an expression on a row where the program has an output, so it needs no fuel.

        It keeps its last value, which the expressions and observers above it ask for again.
        """
        is_strict = isinstance(expr, Call) and not self._language.operators[expr.operator].lazy
        if not inputs_of(expr):
            value = self._plain(expr)(())
            return lambda _: value
        if not is_strict or any(isinstance(part, Lambda) for part in parts_of(expr)):
            return lru_cache(1)(self._plain(expr))
        assert isinstance(expr, Call)
        function, args = (
            self._language.operators[expr.operator].function,
            [*map(self._run, expr.args)],
        )
        return lru_cache(1)(lambda row: function(*[arg(row) for arg in args]))

    def _observer(self, role: str, look: _Look, branch: Path | None = None) -> Observer:
        site = Site(next(self._numbers), role, branch)
        group = lru_cache(1 << 14)(partial(_group, site))  # Equal groups then share their memory.
        return Observer(site, lambda row, output: map(group, look(row, output)))


def _group(site: Site, observations: Observations) -> Traits:
    return Traits([Trait(site, name, value) for name, value in observations])


def _of_unread(columns: Sequence[int], row: Row, _: str) -> Iterable[Observations]:
    cells = enumerate(row[:_MOST_COMPARED])
    filled = [str(column) for column, cell in cells if column not in columns and cell.strip()]
    return [(("unread cells", " ".join(filled)),)] if len(columns) < len(row) else []


def _of_cells(a: int, b: int, row: Row, _: str) -> Iterable[Observations]:
    return [observe.pair(row[a], row[b])]


def _of_text(run: Evaluator, row: Row, _: str) -> Iterable[Observations]:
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
