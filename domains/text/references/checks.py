"""Says why a row's lookup gives no value."""

from collections.abc import Callable, Hashable
from typing import Any

from synthmill.domains.text.checks.checker import TextChecker
from synthmill.domains.text.checks.traits import Observer, TextTraits
from synthmill.domains.text.language import Text
from synthmill.domains.text.references.tables import (
    STRICT,
    References,
    columns_of,
    folded,
    lookups_in,
)
from synthmill.search.diagnostics.survey import Trait, TraitReader, Traits
from synthmill.search.program.errors import excerpt
from synthmill.search.program.expression import NO_OUTPUT, Call, Expr, Row, free_variables
from synthmill.search.program.language import Language


class Cause(str):
    """A trait's value that is its own reason."""

    __slots__ = ()


def explainer(language: Language, program: Expr) -> Callable[[Row], Cause | None]:
    """For a row with no output, it names a lookup that fails, if any does."""
    references = language.references if isinstance(language, Text) else References()
    lookups = [
        (language.evaluator(call.args[0]), call.operator == STRICT, columns)
        for call, columns in lookups_in(program)
        if not free_variables(call)
    ]

    def explain(row: Row) -> Cause | None:
        for run, is_strict, (name, key, value) in lookups:
            if (text := run(row)) is not NO_OUTPUT:
                table = references.having(name, key, value)
                if (found := table.find(text, key, value)) is None:
                    fault = f"several values of {excerpt(value)} for this {excerpt(key)}"
                elif found or not is_strict:
                    continue
                elif folded(text) in table.rows(key):
                    fault = f"an empty {excerpt(value)} for this {excerpt(key)}"
                else:
                    fault = f"no such {excerpt(key)}"
                return Cause(f"the reference {excerpt(name)} has {fault}")
        return None

    return explain


class ReferenceChecker(TextChecker):
    def traits(self, program: Expr) -> TraitReader:
        return _Traits(self._language, program)

    def reason(self, trait: Trait) -> str:
        return trait.value[:] if isinstance(trait.value, Cause) else super().reason(trait)


class _Traits(TextTraits):
    def __init__(self, language: Language, program: Expr) -> None:
        super().__init__(language, program)
        self._explain = explainer(language, program)

    def __call__(self, row: Row, output: Any) -> list[Traits]:
        has_cells = any(row[column].strip() for column in self._columns)
        if output is NO_OUTPUT and has_cells and (cause := self._explain(row)):
            return [Traits([Trait(self._misfit, "no key", cause)])]
        return super().__call__(row, output)

    def _observers_of(self, expr: Expr, is_piece: bool, loop: Call | None) -> list[Observer]:
        """A value that is taken whole is the user's own, however little it is like the others."""
        return [] if columns_of(expr) else super()._observers_of(expr, is_piece, loop)

    def layout(self, row: Row, output: Any) -> Hashable:
        return super().layout(row, output), output is NO_OUTPUT and self._explain(row)
