"""A sketch, and what the search for its holes needs to know of a language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from synthmill.search.core.space import Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import Constraint, OneOf
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.program.evaluate import Evaluator, evaluator
from synthmill.search.program.expression import (
    Call,
    Expr,
    Hole,
    Input,
    Lambda,
    Let,
    Row,
    Var,
    fresh_names,
    with_leaves,
)
from synthmill.search.program.language import Language
from synthmill.search.program.parsing import Parser
from synthmill.search.program.witness import Chains
from synthmill.search.skeletons.constraints import Rows, exact_examples
from synthmill.search.skeletons.tracing import solve_by_tracing
from synthmill.search.smt.z3 import Z3

LEAST_FOR_Z3 = 4000  # With less work than this to spend, Z3 isn't called.


class Use(NamedTuple):
    """One run of the call that has a hole for an argument."""

    args: Row  # Those that have a hole in them are UNKNOWN.
    constraint: Constraint  # It is on the call's result.
    output: Any  # That of the whole example, or None if it isn't known.


# From all of a hole's uses, it gives the constants that fit them, likeliest first.
Propose = Callable[[Sequence[Use], WorkCounter], Iterable[Expr]]


class Slot(NamedTuple):
    """Describes the terms that may fill one hole."""

    variables: tuple[Expr, ...]  # The sketch's inputs and variables that are its terms' inputs.
    # It takes a problem with the hole's own rows, and the whole sketch's problem.
    grammar: Callable[[Problem, Problem], Grammar]
    language: Language | None = None  # The language whose programs are its terms, if any.
    number: Callable[[int], Expr] | None = None  # Makes a constant, if any number is allowed.
    is_boolean: bool = False
    is_small: bool = False  # It has few terms, such as delimiters, and so is tried early.
    is_complete: bool = False  # Exhausting its language or grammar proves that no term fits.
    hidden: frozenset[str] = frozenset()  # The variables in scope, which no lambda may hide.
    # Makes a likely row from one with UNKNOWN in it and a seed. Without such rows, observational
    # equivalence would merge terms that differ only in the unknown variables.
    guess: Callable[[Row, int], Row] | None = None
    propose: Propose | None = None  # Its constants are tried before the grammar's terms.
    needs: frozenset[Hole] = frozenset()  # Its value is best solved for once these are filled.

    def placed(self, term: Expr, names: Mapping[str, str] | None = None) -> Expr:
        """Rewrites one of its terms to use the sketch's own inputs and variables."""
        names = names or {}
        match term:
            case Input(index):
                return self.variables[index]
            case Var(name):
                return Var(names[name])
            case Call(name, args) if args:
                return Call(name, tuple([self.placed(arg, names) for arg in args]))
            case Let(name, value, body):
                inner = self._renamed([name], names)
                return Let(inner[name], self.placed(value, names), self.placed(body, inner))
            case Lambda(params, body):
                inner = self._renamed(params, names)
                return Lambda(tuple(inner[param] for param in params), self.placed(body, inner))
        return term

    def _renamed(self, new: Sequence[str], names: Mapping[str, str]) -> dict[str, str]:
        own = fresh_names(new, self.hidden.union(names.values()))
        return {**names, **dict(zip(new, own, strict=True))}


class Sketch(NamedTuple):
    expr: Expr
    slots: Mapping[Hole, Slot]
    sketcher: "Sketcher"


class Sketcher(ABC):
    """What the sketch solver needs from a language."""

    # For each fold, a function that gives the arguments of the lambda's last call, if the examples
    # determine them. It takes the list or tree, and a lookup of the results for its smaller parts.
    last_steps: Mapping[str, Callable[[Any, Callable[[Any], Sequence[Any]]], Row | None]] = {}
    node_work = 0  # The work for one node of the language's own search, unless that enumerates.
    # If the operators are plain arithmetic, they give no output only past these limits.
    guards: frozenset[int] | None = None

    def __init__(self, language: Language) -> None:
        self.language = language

    def read(self, text: str, columns: Sequence[str], types: Sequence[str]) -> Sketch:
        """Raises InvalidTask, with the place, unless it is well formed and suits the examples."""
        parser = Parser(text, self.language.operators, columns)
        with parser.locating():
            return self.typed(parser.program(), types)

    @abstractmethod
    def typed(self, expr: Expr, types: Sequence[str]) -> Sketch:
        """Raises Fault unless it suits these types of the inputs, and then of the output."""

    def witnesses(self, call: Call) -> Chains:
        """It is given the call, since they may depend on the number of arguments."""
        return self.language.operators[call.operator].witnesses

    def evaluator(self, expr: Expr, scope: tuple[str, ...] = ()) -> Evaluator:
        return evaluator(expr, self.language.operators, scope)

    def hashable(self, value: Any) -> Any:
        return value

    def constraint(self, output: Any) -> Constraint:
        """Accepts each value that meets an example's output."""
        return OneOf((self.hashable(output),))

    def with_outputs(self, term: Expr, rows: Iterable[Row]) -> Expr:
        """Gives a term an output on these rows, if its language counts a missing one as right."""
        return term

    def tidy(self, term: Expr) -> Expr:
        """Rewrites a hole's term into the form that users see."""
        return term

    def constants(
        self, expr: Expr, holes: Sequence[Hole], rows: Rows, z3: Z3, work: float
    ) -> Sequence[int] | bool:
        """Solves for a number in each hole. If it finds none, says whether some may exist."""
        if work < LEAST_FOR_Z3:
            return True
        run, examples = self.with_constants_last(expr, holes, rows), exact_examples(rows)
        return solve_by_tracing(run, len(holes), self.guards, examples, z3, work)

    def with_constants_last(self, expr: Expr, holes: Sequence[Hole], rows: Rows) -> Evaluator:
        """An evaluator whose rows have a value for each hole after the inputs."""
        inputs = {hole: Input(len(rows[0][0]) + place) for place, hole in enumerate(holes)}
        return self.evaluator(filled(expr, inputs))


def filled(expr: Expr, terms: Mapping[Hole, Expr]) -> Expr:
    return with_leaves(expr, lambda leaf: terms.get(leaf, leaf) if type(leaf) is Hole else leaf)


def in_scope(hole: Hole, inputs: Sequence[Any], scope: Mapping[str, Any]) -> dict[Expr, Any]:
    """The type of each input and variable that a hole may use."""
    every: dict[Expr, Any] = {Input(index): type for index, type in enumerate(inputs)}
    return {} if hole.is_constant else every | {Var(name): type for name, type in scope.items()}
