"""Sketches in SyGuS: a term, or a `define-fun`, with holes."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, product
from typing import Any

from synthmill.domains.sygus.language import Sygus
from synthmill.domains.sygus.operators.sorts import BOOL, INT, Sort, write_literal
from synthmill.domains.sygus.parsing.default_grammar import default_grammar
from synthmill.domains.sygus.parsing.grammar import (
    AnyConstant,
    Application,
    SygusGrammar,
    read_grammar,
)
from synthmill.domains.sygus.parsing.holes import read_sketch
from synthmill.domains.sygus.parsing.reader import Reader
from synthmill.domains.sygus.parsing.terms import parameters
from synthmill.domains.sygus.proofs.formulas import FUNCTION, Writer, applied, read_values
from synthmill.domains.sygus.proofs.specification import SygusSpec
from synthmill.domains.sygus.solver.lifting import drops, lift
from synthmill.search.program.expression import Call, Expr, Hole, Input, walk
from synthmill.search.skeletons.constraints import Rows, exact_examples
from synthmill.search.skeletons.sketch import LEAST_FOR_Z3, Sketch, Sketcher, Slot
from synthmill.search.smt.z3 import Z3

_LEAST_FOR_A_QUERY, _FIRST_EXAMPLES = 50_000, 8


class SygusSketcher(Sketcher):
    def __init__(self, language: Sygus, read: Reader, constraints: SygusSpec | None) -> None:
        super().__init__(language)
        assert read.grammar
        assert read.function
        self._sygus, self._read, self._constraints = language, read, constraints
        self._grammar, self._function, self._symbols = read.grammar, read.function, read.symbols
        self._sorts: dict[Hole, Sort] = {}
        self._derived: dict[tuple[Expr, str], list[dict[Hole, str]]] = {}

    def read(self, text: str, columns: Sequence[str], types: Sequence[str]) -> Sketch:
        expr, self._sorts = read_sketch(text, self._read)
        return self.typed(expr, types)

    def typed(self, expr: Expr, types: Sequence[str]) -> Sketch:
        is_given = self._read.has_own_grammar or isinstance(expr, Hole)
        ways = list(islice(self._derivations(expr, self._grammar.start), 2)) if is_given else []
        slots = {}
        for hole, sort in self._sorts.items():
            names = [name for name, own in self._grammar.sorts.items() if own == sort]
            if hole.is_constant:
                grammar = SygusGrammar("", {"": sort}, {"": [AnyConstant(sort)]})
            elif names:
                grammar = self._grammar._replace(start=ways[0][hole] if ways else names[0])
            else:
                groups = default_grammar([sort, *self._function.parameters.values()], "", 1)
                grammar = read_grammar(groups, self._symbols, parameters(self._function.parameters))
            slots[hole] = self._slot(hole, grammar, len(ways or names) <= 1)
        return Sketch(expr, slots, self)

    def _slot(self, hole: Hole, grammar: SygusGrammar, is_only_way: bool) -> Slot:
        own, sort = self._sygus.with_grammar(grammar), grammar.sorts[grammar.start]
        allows_any = AnyConstant(sort) in grammar.rules[grammar.start]
        is_number = allows_any and (sort == INT or sort.width)
        count = 0 if hole.is_constant else len(self._function.parameters)
        return Slot(
            tuple(map(Input, range(count))),
            lambda rows, _: own.grammar(rows),
            own,
            partial(self._literal, sort) if is_number else None,
            is_boolean=sort == BOOL,
            is_complete=is_only_way or hole.is_constant,
        )

    def _literal(self, sort: Sort, value: int) -> Expr:
        value = value % (1 << sort.width) if sort.width else value
        return self._symbols.constant(write_literal(value, sort), value, sort).operator.call()

    def _derivations(self, expr: Expr, name: str) -> Iterator[dict[Hole, str]]:
        """Each way to derive a sketch from a non-terminal, as a non-terminal for each hole."""
        if isinstance(expr, Hole):
            yield {expr: name}
            return
        symbol = self._symbols.by_operator[expr.operator] if isinstance(expr, Call) else None
        is_literal = bool(symbol and symbol.is_literal)
        has_holes = any(isinstance(part, Hole) for part in walk(expr))
        for rule in self._grammar.rules[name]:
            if rule == expr or (is_literal and isinstance(rule, AnyConstant)):
                yield {}
                return
            if isinstance(rule, Application) and isinstance(expr, Call) and rule.symbol == symbol:
                ways = map(self._first_derivations, expr.args, rule.args)
                for parts in product(*ways):
                    yield {hole: own for part in parts for hole, own in part.items()}
                    if not has_holes:
                        return

    def _first_derivations(self, expr: Expr, name: str) -> list[dict[Hole, str]]:
        if (expr, name) not in self._derived:
            self._derived[expr, name] = list(islice(self._derivations(expr, name), 2))
        return self._derived[expr, name]

    def constants(
        self, expr: Expr, holes: Sequence[Hole], rows: Rows, z3: Z3, work: float
    ) -> Sequence[int] | bool:
        writer, sort, examples = Writer(self._symbols), self._function.sort, exact_examples(rows)
        run = self.with_constants_last(expr, holes, rows)
        is_plain = sort.width and len(examples) == len(rows) and self._symbols.are_wordwise()
        if is_plain and (ahead := drops(expr, self._symbols)):
            answer = lift(run, [ahead[hole] for hole in holes], sort.width, examples, work)
            if answer is not True:
                return answer
        if work < LEAST_FOR_Z3:
            return True
        sorts, names = list(self._function.parameters.values()), list(map(writer.term, holes))
        commands = [
            *(f"(declare-const {writer.term(hole)} {self._sorts[hole]})" for hole in holes),
            *(() if self._constraints else writer.definitions()),
            writer.define(FUNCTION, sorts, sort, expr),
        ]
        if self._constraints and len(examples) < len(rows):
            commands += self._constraints.facts()
        # A few examples all but settle the constants, and each further one takes Z3 time.
        given, work = list[Any](), max(work, _LEAST_FOR_A_QUERY)
        wrong = examples[:_FIRST_EXAMPLES]
        while True:
            commands += [
                f"(assert (= {applied(FUNCTION, row, sorts)} {write_literal(output, sort)}))"
                for row, output in wrong
            ]
            verdict = z3.check("\n".join(commands), names, work, hard=True)
            if not verdict.is_satisfiable or not (values := read_values(verdict.values)):
                return verdict.is_satisfiable is not False
            given += wrong
            failing = [pair for pair in examples if run(pair[0] + values) != pair[1]]
            if not (wrong := failing[:_FIRST_EXAMPLES]):
                return values
            if any(pair in given for pair in failing):  # Z3's values rest on a division by zero.
                return True
