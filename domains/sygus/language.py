"""The language of one SyGuS problem, which its own definitions and grammar make up."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from synthmill.domains.sygus.operators import sorts
from synthmill.domains.sygus.operators.theories import COMMUTATIVE
from synthmill.domains.sygus.parsing.grammar import SygusGrammar
from synthmill.domains.sygus.parsing.reader import Reader
from synthmill.domains.sygus.parsing.syntax import Group, call, parse
from synthmill.domains.sygus.solver.bank_grammar import grammar
from synthmill.search.core.space import Problem
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import Enumerated, kind_of_constant
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.expression import NO_OUTPUT, Call, Expr, Hole, Input, walk
from synthmill.search.program.language import Example

_COMMUTATIVE = tuple(f"({name} " for name in COMMUTATIVE)  # How their operators' names start.


class Sygus(Enumerated):
    name = "sygus"
    defined_by_task = True

    def __init__(self, source: str = "") -> None:
        self._source, self.problem = source, Reader(source)
        self._symbols, function = self.problem.symbols, self.problem.function
        self.operators, self._grammar = self._symbols.operators, self.problem.grammar
        self._names: dict[str, str] = {}  # Each operator's symbol in a learned PCFG.
        self._sorts = [*function.parameters.values(), function.sort] if function else []
        self.types = {str(sort): sort for sort in self._sorts}

    def __reduce__(self) -> tuple[Any, ...]:
        return Sygus, (self._source,)

    def examples(self) -> list[Example]:
        """Returns the problem's examples, as a task would have them in JSON."""
        return [
            Example(tuple(map(sorts.to_json, inputs, self._sorts)), self.write(output))
            for inputs, output in self.problem.examples
        ]

    def with_grammar(self, grammar: SygusGrammar) -> "Sygus":
        own = object.__new__(Sygus)  # `copy` would use __reduce__, and so read the source again.
        vars(own).update(vars(self), _grammar=grammar)
        return own

    def joined(self, others: Sequence[Enumerated]) -> "Sygus":
        own = Sygus(self._source)
        for other in others:
            assert isinstance(other, Sygus)
            own._symbols.by_operator.update(other._symbols.by_operator)
            own._symbols.operators.update(other.operators)
        return own

    def source(self, body: Expr) -> str:
        """Returns the problem's definitions, and a grammar of the body's symbols.

        The `define-fun` would not do: it may be past a definition's limits, and `(- 5)` would be
        read as one literal where it was a call.
        """
        assert self.problem.function
        used = dict.fromkeys(part.operator for part in walk(body) if isinstance(part, Call))
        rules: dict[sorts.Sort, list[str]] = {sort: [] for sort in reversed(self._sorts)}
        for symbol in map(self._symbols.by_operator.__getitem__, used):
            rule = call(symbol.head, [f"|any {sort}|" for sort in symbol.args])
            rules.setdefault(symbol.sort, []).append(rule)
        groups = " ".join(f"(|any {sort}| {sort} ({' '.join(own)}))" for sort, own in rules.items())
        synth_fun = f"(synth-fun {self.problem.function.heading} ({groups}))"
        return "\n".join([*self.problem.definitions, synth_fun])

    def add_literal(self, name: str) -> None:
        self._symbols.literal(parse(name)[0])

    def is_literal(self, expr: Expr, type: str) -> bool:
        assert self._grammar
        if isinstance(expr, Call) and expr.operator not in self.operators:
            with suppress(InvalidTask, IndexError):  # It comes from another problem's program.
                self.add_literal(expr.operator)
        own = self._symbols.by_operator.get(expr.operator) if isinstance(expr, Call) else None
        return bool(own and own.is_literal and own.sort == self._grammar.sorts[type])

    def show(self, body: Expr, columns: Sequence[str]) -> str:
        assert self.problem.function
        text = self.show_term(body, list(self.problem.function.parameters))
        return f"(define-fun {self.problem.function.heading} {text})"

    def show_term(self, expr: Expr, columns: Sequence[str]) -> str:
        if isinstance(expr, Input):
            return columns[expr.index]
        if isinstance(expr, Hole):
            return "??"
        assert isinstance(expr, Call)
        return call(self._head(expr), [self.show_term(arg, columns) for arg in expr.args])

    def swapped(self, operator: str) -> str | None:
        return operator if operator.startswith(_COMMUTATIVE) else None

    def _head(self, expr: Call) -> str:
        """The call may be of another problem's operator, or of a library's function."""
        if symbol := self._symbols.by_operator.get(expr.operator):
            return symbol.head
        written = parse(expr.operator)[0] if expr.args and expr.operator[0] == "(" else None
        return str(written.items[0]) if isinstance(written, Group) else expr.operator

    def signature(self, examples: Sequence[Example]) -> list[str | None]:
        return [str(sort) for sort in self._sorts]

    def type_name(self, value: Any) -> str | None:
        return str(sort) if (sort := sorts.sort_of(value)) else None

    def has_type(self, value: Any, type: str) -> bool:
        return sorts.has_sort(value, self.types[type])

    def read(self, value: Any, type: str) -> Any:
        return sorts.from_json(value, self.types[type])

    def write(self, value: Any) -> Any:
        return sorts.to_json(value, self._sorts[-1])

    def grammar(self, problem: Problem) -> Grammar:
        assert self._grammar
        # Without outputs, a sketch or the constraints test terms, so they must take arrays too.
        in_words = self.problem.is_wordwise and bool(
            problem.outputs or self._symbols.are_wordwise()
        )
        in_words &= all(sort.is_word for sort in self._grammar.sorts.values())
        return grammar(self, self.problem, self._grammar, problem, in_words)

    def symbol(self, expr: Expr) -> str:
        if not isinstance(expr, Call):
            return super().symbol(expr)
        if (name := self._names.get(expr.operator)) is None:
            own = self._symbols.by_operator[expr.operator]
            name = own.name or own.head
            if own.is_literal:
                value = own.operator.function()
                is_all_ones = own.sort.width and value == (1 << own.sort.width) - 1
                name = "" if value is NO_OUTPUT else kind_of_constant(-1 if is_all_ones else value)
            self._names[expr.operator] = name
        return name
