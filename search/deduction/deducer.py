"""Top-down deduction, as in FlashMeta (Polozov and Gulwani 2015): the rules, and the deducer.

A rule's witness function turns a spec for a call into specs for its arguments. It may ask the
deducer for one argument's terms before it specifies the next, so the two are defined together.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, product
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.deduction.spec import Constraint, Spec
from synthmill.search.program.evaluate import evaluator
from synthmill.search.program.expression import NO_OUTPUT, Const, Expr, Input, NoOutput, Term
from synthmill.search.program.language import Language
from synthmill.search.program.operators import Operator

_COST = attrgetter("cost")

# What a language computes once for a problem, for all of its rules to share.
Context = TypeVar("Context")

# One choice of arguments. Each is a finished term, or a spec for the deducer to meet.
Case = tuple[Term | Spec, ...]


@dataclass(frozen=True, eq=False)
class Rule(Generic[Context]):
    """A way to meet a spec whose subspecs are small enough to be solved in full and memoized.

    The witness function takes the deducer, the spec and a ceiling on cost. It must give every case
    that can work below the ceiling, and may give more, since the deducer checks each term.
    """

    operator: Operator | None  # This is None where a case is the finished term itself.
    witness: "Callable[[Deducer[Context], Spec, int], Iterable[Case]]"
    bound: Callable[[Context, Spec], int]  # No term by this rule costs less. It may be INFINITY.


class Opening(NamedTuple):
    """One spec for the first argument of an open rule, with lower bounds on cost."""

    bound: int  # All the arguments together cost at least this.
    reserve: int  # The arguments after the first cost at least this.
    first: Spec


@dataclass(frozen=True, eq=False)
class OpenRule(Generic[Context]):
    """A recursive rule. Its subspecs go on the frontier, so that the strategy can order them.

    Its witness functions must be sound, since its terms are not checked. `witness` gives specs for
    the first argument, lowest bound first, and is only run as far as the search gets.
    """

    operator: Operator
    witness: Callable[[Context, Spec], Iterable[Opening]]
    # For each later argument, a function from the call's spec and the earlier terms to its spec.
    later: tuple[Callable[..., Spec | None], ...]
    bound: Callable[[Context, Spec], int]


# The rules for each type of spec.
Rules = Mapping[str, Sequence[Rule[Context] | OpenRule[Context]]]


class Deducer(Generic[Context]):
    """Finds the terms that meet a spec, and memoizes them.

    Among terms that agree on the examples, it keeps the cheapest few that differ on the probe rows.
    """

    def __init__(
        self,
        language: Language,
        grammar: Rules[Context],
        context: Context,
        problem: Problem,
        needed_rows: Sequence[int] | None = None,
    ) -> None:
        self.language = language
        self.grammar = grammar
        self.context = context
        self.problem = problem
        self.rows = problem.rows
        # A term must have a value on these rows.
        self.needed_rows = range(len(problem.inputs)) if needed_rows is None else needed_rows
        self.inputs = [
            Term(Input(index), language.input_cost, column)
            for index, column in enumerate(zip(*self.rows, strict=True))
        ]
        # Each memoized answer is stored with the ceiling up to which it is complete.
        self._by_spec: dict[Spec, tuple[int, list[Term]]] = {}
        self._by_rule: dict[
            tuple[Rule[Context], tuple[Constraint, ...]], tuple[int, list[Term]]
        ] = {}
        self._wanted = problem.keep  # A spec on the frontier yields this many terms.
        # A spec that has enough terms needs no more of this cost or above.
        self._ceilings: dict[tuple[Constraint, ...], int] = {}
        self._fixed: dict[Expr, Term] = {}
        self._uses_bounds = "bounds" not in problem.disabled

    def terms(self, spec: Spec, ceiling: int = INFINITY) -> list[Term]:
        """The terms that meet a spec, cheapest first. Its type must have no open rule.

        Here and in the methods below, terms that cost `ceiling` or more may be left out.
        """
        reach, found = self._by_spec.get(spec, (0, []))
        if reach < ceiling:
            rules = [rule for rule in self.grammar[spec.type] if isinstance(rule, Rule)]
            assert len(rules) == len(self.grammar[spec.type]), f"{spec.type} has an open rule"
            bounds = {rule: rule.bound(self.context, spec) for rule in rules}
            found, useful = [], ceiling
            for rule in sorted(rules, key=bounds.__getitem__):
                if bounds[rule] >= useful:
                    break
                if more := self.derive(spec, rule, useful):
                    found = self._select(found + more, self.problem.keep)
                    useful = min(useful, self._full_at(spec, found, self.problem.keep))
            self._by_spec[spec] = ceiling, found
        return found

    def derive(self, spec: Spec, rule: Rule[Context], ceiling: int = INFINITY) -> list[Term]:
        """The terms that meet a spec by one rule, cheapest first."""
        ceiling = ceiling if self._uses_bounds else INFINITY
        reach, found = self._by_rule.get((rule, spec.constraints), (0, []))
        if reach < ceiling:
            found, useful = [], ceiling
            operator, budget = rule.operator, self.problem.budget
            for case in rule.witness(self, spec, ceiling):
                choices = [self.terms(a, ceiling) if isinstance(a, Spec) else (a,) for a in case]
                for args in product(*choices):
                    budget.check()
                    term = self._apply(operator, args, useful) if operator else args[0]
                    if term is not None and spec.accepts(term.values) and self._covers(term.values):
                        found.append(term)
                        if len(self.rows) == 1:
                            useful = min(useful, self._full_at(spec, [term], self.problem.keep))
            found = found and self._select(found, self.problem.keep)
            self._by_rule[rule, spec.constraints] = ceiling, found
            if self.problem.trace is not None:
                self.problem.trace.update((term.expr, rule) for term in found)
        return found

    def close(self, spec: Spec, rule: Rule[Context], ceiling: int) -> list[Term]:
        """Like `derive`, for a spec on the frontier. Other rules' terms lower its ceiling."""
        ceiling = min(ceiling, self._ceilings.get(spec.constraints, INFINITY))
        if rule.bound(self.context, spec) >= ceiling:
            return []
        if not (terms := self.derive(spec, rule, ceiling)):
            return []
        terms = self._price(terms, ceiling)
        # Terms at the ceiling are let through, since the spec may come again in another place.
        full = self._full_at(spec, terms, self._wanted) + 1
        self._ceilings[spec.constraints] = min(full, self._ceilings.get(spec.constraints, INFINITY))
        return terms

    def _price(self, terms: list[Term], ceiling: int) -> list[Term]:
        """Gives terms the costs by which the frontier orders them. A subclass may change those."""
        return terms

    def _apply(self, operator: Operator, args: Sequence[Term], ceiling: int) -> Term | None:
        exprs = [arg.expr for arg in args]
        cost = operator.price(exprs) + sum(map(_COST, args))
        if cost >= ceiling:
            return None
        self.problem.budget.candidates += 1
        return Term(operator.call(*exprs), cost, values_of(operator, args))

    def call(self, operator: Operator, *args: Term) -> Term:
        """The term for a call, for a witness function that builds an argument itself."""
        term = self._apply(operator, args, INFINITY)
        assert term is not None
        return term

    def _covers(self, values: Sequence[Any]) -> bool:
        return NoOutput not in map(type, map(values.__getitem__, self.needed_rows))

    def literal(self, value: Any) -> Term:
        return Term(Const(value), 0, (value,) * len(self.rows))

    def fixed(self, expr: Expr) -> Term:
        """The term for an expression that reads no input."""
        if expr not in self._fixed:
            values = (evaluator(expr, self.language.operators)(()),) * len(self.rows)
            self._fixed[expr] = Term(expr, self.language.cost(expr), values)
        return self._fixed[expr]

    def _full_at(self, spec: Spec, found: list[Term], keep: int) -> int:
        """The cost from which no further term would be kept."""
        if found and spec.is_exact and self._uses_bounds:
            total = [term for term in found if NO_OUTPUT not in term.values]
            if len(total) >= keep:
                return total[keep - 1].cost
        return INFINITY

    def _select(self, terms: list[Term], keep: int) -> list[Term]:
        """Terms with no output on a probe row have their own quota, and displace no others."""
        if len(terms) < 2:
            return terms
        examples = len(self.problem.inputs)
        groups: dict[tuple[Any, ...], set[tuple[Any, ...]]] = {}
        kept = []
        for term in sorted(terms, key=_COST):
            fails = NoOutput in map(type, term.values)
            members = groups.setdefault((fails, term.values[:examples]), set())
            if len(members) < keep and term.values not in members:
                members.add(term.values)
                kept.append(term)
        return kept


def values_of(operator: Operator, args: Sequence[Term]) -> tuple[Any, ...]:
    function, columns = operator.function, [arg.values for arg in args]
    # Comparing types is far quicker than comparing NO_OUTPUT with each number.
    if columns and NoOutput not in map(type, chain(*columns)):
        return tuple(map(function, *columns))
    rows = zip(*columns, strict=True)
    return tuple([NO_OUTPUT if NoOutput in map(type, row) else function(*row) for row in rows])
