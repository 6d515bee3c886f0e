"""Random tasks of a user's language, from its own sampler or from its grammar."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, product
from math import inf
from random import Random
from typing import Any, Literal, NamedTuple

from synthmill.domains.custom.kinds import Kind
from synthmill.domains.custom.language import CustomLanguage
from synthmill.models.library.sampling import Abandoned, Sampler
from synthmill.search.core.budget import Budget
from synthmill.search.core.space import Problem
from synthmill.search.decoding.pieces import concatenation, pieces_of
from synthmill.search.decoding.vocabulary import LONGEST_PIECE, Vocabulary, token_names
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.productions import Production
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.expression import NO_OUTPUT, Expr, Input, Row

_ROWS = 4
_SIZES = range(2, 15)
_INPUT_WEIGHT = 3  # The odds that a leaf is an input, and not one particular constant.
_PATIENCE = 2000  # So many unusable programs in a row show that there are none to be had.
# A sampler keeps the shortest program for each behaviour on these rows, until it is replaced.
_SAMPLER_ROWS, _SAMPLER_PROGRAMS = 8, 20_000


class Piece(NamedTuple):
    written: list[tuple[int, int]]  # Each token, with its slot.
    values: list[Any]


class Drawn(NamedTuple):
    rows: list[Row]
    pieces: list[Piece]  # A language with no concatenation has one, the whole program.
    vocabulary: Vocabulary


class _Signature:
    """The language at the types of some inputs and an output."""

    def __init__(self, language: CustomLanguage, kinds: list[Kind]) -> None:
        *self.inputs, output = kinds
        self.language = language.with_signature(self.inputs, output, is_open=False)
        blank = (NO_OUTPUT,) * len(self.inputs)
        grammar = self.language.grammar(Problem((blank,), (), Budget(inf, inf)))
        plain = [each for each in grammar.productions if not each.takes_a_function]
        self.grammar: Grammar = grammar._replace(productions=plain)
        self.vocabulary = Vocabulary(list(token_names(self.grammar)), self.grammar)
        self.join: Production | None = None

    def rows(self, random: Random, count: int) -> list[Row]:
        draw = self.language.formats.draw
        return [
            tuple([draw(kind, random, lambda _: NO_OUTPUT) for kind in self.inputs])
            for _ in range(count)
        ]

    def programs(self, random: Random) -> Iterator[tuple[list[Row], Expr] | None]:
        """Yields None for each attempt that fails."""
        given = self.language.symbol(Input(0))
        while True:
            rows = self.rows(random, _SAMPLER_ROWS)
            sampler = Sampler(self.language, self.grammar, (), rows, random)
            pcfg = sampler.pcfg(lambda symbol: _INPUT_WEIGHT if symbol == given else 1)
            for _ in range(_SAMPLER_PROGRAMS):
                drawn = None
                with suppress(Abandoned):
                    sample = sampler.sample(pcfg, random.choice(_SIZES))
                    if len(set(sample.values)) > 1:
                        drawn = self.rows(random, _ROWS), sample.expr()
                yield drawn

    def run(self, rows: list[Row], program: Expr) -> Drawn | None:
        """None if the program is too long or has no output. Raises LookupError if ill typed."""
        pieces = []
        for piece in pieces_of(program, self.join):
            if not (written := self.vocabulary.write(piece)):
                raise LookupError
            tokens = [token for token, _ in written]
            values = [self.vocabulary.value(tokens, row) for row in rows]
            if NO_OUTPUT in values or len(tokens) > LONGEST_PIECE:
                return None
            if any(values) or not self.join:
                pieces.append(Piece(written, values))
        return Drawn(rows, pieces, self.vocabulary) if pieces else None


class Source:
    """An endless supply of a language's tasks. It raises InvalidTask where it can make none."""

    def __init__(self, language: CustomLanguage) -> None:
        self.language = language
        every = [_Signature(language, kinds) for kinds in _task_types(language)]
        self._signatures = [each for each in every if self._try_out(each)]
        if not self._signatures:
            raise InvalidTask(self._why_none())
        named = (name for each in self._signatures for name in token_names(each.grammar))
        self.names = list(dict.fromkeys(named))
        for each in self._signatures:
            each.vocabulary = Vocabulary(self.names, each.grammar)

    def tasks(self, random: Random) -> Iterator[Drawn]:
        if self.language.own_sampler:
            yield from _usable(self._own(self._signatures, random, is_strict=True))
        else:
            streams = [_usable(self._attempts(each, random)) for each in self._signatures]
            while task := next(random.choice(streams), None):
                yield task
        raise InvalidTask(self._why_none())

    def _try_out(self, signature: _Signature) -> bool:
        """Finds its concatenation too, for which it needs some outputs."""
        tasks = list(islice(_usable(self._attempts(signature, Random(0))), 10))
        outputs = [value for task in tasks for value in task.pieces[0].values]
        signature.join = concatenation(signature.grammar, outputs)
        return bool(tasks)

    def _attempts(self, signature: _Signature, random: Random) -> Iterator[Drawn | None]:
        if self.language.own_sampler:
            return self._own([signature], random, is_strict=False)
        return (each and signature.run(*each) for each in signature.programs(random))

    def _own(
        self, signatures: list[_Signature], random: Random, is_strict: bool
    ) -> Iterator[Drawn | None]:
        """Each of the sampler's tasks is read at the first types that it fits."""
        formats, sample = self.language.formats, self.language.own_sampler
        assert sample
        while True:
            try:
                rows, program = sample(random)
                if not (rows and isinstance(program, Expr) and {*map(type, rows)} == {tuple}):
                    raise TypeError("it must return a list of tuples and an expression")
            except Exception as error:
                cause = f"the sampler of {self.language.name} failed: {error!r:.300}"
                raise InvalidTask(cause) from error
            for own in signatures:
                with suppress(LookupError, TypeError, ValueError):
                    cells = [list(zip(own.inputs, row, strict=True)) for row in rows]
                    if all(formats.fits(*cell) for row in cells for cell in row):
                        read = [tuple([formats.read(*cell) for cell in row]) for row in cells]
                        drawn = own.run(read, program)
                        break
            else:
                if is_strict:
                    raise InvalidTask(f"{self._why_none()}, unlike {program!r:.200}")
                drawn = None
            yield drawn

    def _why_none(self) -> str:
        name = self.language.name
        if self.language.own_sampler:
            return (
                f"the sampler of {name} must give rows that fit a task_type, and well-typed "
                "programs that have outputs on them, with no lambdas and only listed constants"
            )
        return (
            f"random programs of {name} with no lambdas give nothing that depends on their inputs: "
            "give it a task_type and generators of values, or a sampler"
        )


def _usable(attempts: Iterator[Drawn | None]) -> Iterator[Drawn]:
    while task := next(filter(None, islice(attempts, _PATIENCE)), None):
        yield task


def _task_types(language: CustomLanguage) -> list[list[Kind]]:
    """Those that it declares, or else from each type that its operators name to each."""
    kinds = [
        kind
        for kind in dict.fromkeys(language.mentioned())
        if kind.origin not in (Literal, Callable)
        and not kind.variables
        and language.formats.is_readable(kind)
    ]
    return language.task_types or list(map(list, product(kinds, repeat=2)))
