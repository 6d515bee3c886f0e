"""Meets goals by pushing them through operators' inverses, and remembers every answer."""

from collections.abc import Iterable, Sequence
from itertools import product
from operator import attrgetter
from typing import Any, Generic

from synthmill.search.evaluate import evaluator
from synthmill.search.expression import NO_OUTPUT, Const, Expr, Input, Term
from synthmill.search.goal import Goal, Want
from synthmill.search.language import Language
from synthmill.search.operators import Operator
from synthmill.search.rule import Context, Grammar, Rule
from synthmill.search.space import INFINITY, Problem

_COST = attrgetter("cost")


class Deducer(Generic[Context]):
    """Of terms that agree on the examples, it keeps the cheapest few that differ on the probes."""

    def __init__(
        self, language: Language, grammar: Grammar[Context], context: Context, problem: Problem
    ) -> None:
        self.language = language
        self.grammar = grammar
        self.context = context
        self.problem = problem
        self.rows = problem.rows
        # A term must have a value on these rows.
        self.needed_rows: Sequence[int] = range(len(problem.inputs))
        self.inputs = [
            Term(Input(index), language.input_cost, column)
            for index, column in enumerate(zip(*self.rows, strict=True))
        ]
        # Each answer with the ceiling that it is complete up to.
        self._by_goal: dict[Goal, tuple[int, list[Term]]] = {}
        self._by_rule: dict[tuple[Rule[Context], tuple[Want, ...]], tuple[int, list[Term]]] = {}
        self._wanted = problem.keep  # How many terms a goal on the frontier hands on.
        self._ceilings: dict[tuple[Want, ...], int] = {}  # For those goals that have so many.
        self._fixed: dict[Expr, Term] = {}
        self._uses_bounds = "bounds" not in problem.disabled

    def terms(self, goal: Goal, ceiling: int = INFINITY) -> list[Term]:
        """The terms that meet a goal, cheapest first. Its type must have no open rule.

        Here and below, those that cost `ceiling` or more may be left out.
        """
        reach, found = self._by_goal.get(goal, (0, []))
        if reach < ceiling:
            rules = [rule for rule in self.grammar[goal.type] if isinstance(rule, Rule)]
            assert len(rules) == len(self.grammar[goal.type]), f"{goal.type} has an open rule"
            bounds = {rule: rule.bound(self.context, goal) for rule in rules}
            found, useful = [], ceiling
            for rule in sorted(rules, key=bounds.__getitem__):
                if bounds[rule] >= useful:
                    break
                found = self._select(found + self.derive(goal, rule, useful), self.problem.keep)
                useful = min(useful, self._full_at(goal, found, self.problem.keep))
            self._by_goal[goal] = ceiling, found
        return found

    def derive(self, goal: Goal, rule: Rule[Context], ceiling: int = INFINITY) -> list[Term]:
        """The terms that meet a goal by one rule, cheapest first."""
        ceiling = ceiling if self._uses_bounds else INFINITY
        reach, found = self._by_rule.get((rule, goal.wants), (0, []))
        if reach < ceiling:
            found, useful = [], ceiling
            operator, budget = rule.operator, self.problem.budget
            for case in rule.inverse(self, goal, ceiling):
                choices = [self.terms(a, ceiling) if isinstance(a, Goal) else (a,) for a in case]
                for args in product(*choices):
                    budget.check()
                    term = self._apply(operator, args, useful) if operator else args[0]
                    if term is not None and goal.accepts(term.values) and self._covers(term.values):
                        found.append(term)
                        if len(self.rows) == 1:
                            useful = min(useful, self._full_at(goal, [term], self.problem.keep))
            found = self._select(found, self.problem.keep)
            self._by_rule[rule, goal.wants] = ceiling, found
            if self.problem.trace is not None:
                self.problem.trace.update((term.expr, rule) for term in found)
        return found

    def close(self, goal: Goal, rule: Rule[Context], ceiling: int) -> list[Term]:
        """Like `derive`, for a goal on the frontier. What other rules gave lowers its ceiling."""
        ceiling = min(ceiling, self._ceilings.get(goal.wants, INFINITY))
        if rule.bound(self.context, goal) >= ceiling:
            return []
        terms = self._price(self.derive(goal, rule, ceiling), ceiling)
        # Terms at the ceiling are let through, since the goal may come again in another place.
        full = self._full_at(goal, terms, self._wanted) + 1
        self._ceilings[goal.wants] = min(full, self._ceilings.get(goal.wants, INFINITY))
        return terms

    def _price(self, terms: list[Term], ceiling: int) -> list[Term]:
        """What terms count for on the frontier: here, their cost."""
        return terms

    def _apply(self, operator: Operator, args: Sequence[Term], ceiling: int) -> Term | None:
        exprs = [arg.expr for arg in args]
        cost = operator.price(exprs) + sum(map(_COST, args))
        if cost >= ceiling:
            return None
        self.problem.budget.candidates += 1
        return Term(operator.call(*exprs), cost, values_of(operator, args))

    def call(self, operator: Operator, *args: Term) -> Term:
        """The term for a call, for an inverse that builds an argument itself."""
        term = self._apply(operator, args, INFINITY)
        assert term is not None
        return term

    def _covers(self, values: Sequence[Any]) -> bool:
        return NO_OUTPUT not in values or all(values[i] is not NO_OUTPUT for i in self.needed_rows)

    def literal(self, value: Any) -> Term:
        return Term(Const(value), 0, (value,) * len(self.rows))

    def fixed(self, expr: Expr) -> Term:
        """The term for an expression that reads no input."""
        if expr not in self._fixed:
            values = (evaluator(expr, self.language.operators)(()),) * len(self.rows)
            self._fixed[expr] = Term(expr, self.language.cost(expr), values)
        return self._fixed[expr]

    def _full_at(self, goal: Goal, found: list[Term], keep: int) -> int:
        """The cost from which no further term would be kept."""
        if found and goal.is_exact and self._uses_bounds:
            total = [term for term in found if NO_OUTPUT not in term.values]
            if len(total) >= keep:
                return total[keep - 1].cost
        return INFINITY

    def _select(self, terms: Iterable[Term], keep: int) -> list[Term]:
        """Terms that fail on a probe have their own quota, so that they crowd out no others."""
        examples = len(self.problem.inputs)
        groups: dict[tuple[Any, ...], set[tuple[Any, ...]]] = {}
        kept = []
        for term in sorted(terms, key=_COST):
            members = groups.setdefault((NO_OUTPUT in term.values, term.values[:examples]), set())
            if len(members) < keep and term.values not in members:
                members.add(term.values)
                kept.append(term)
        return kept


def values_of(operator: Operator, args: Sequence[Term]) -> tuple[Any, ...]:
    function = operator.function
    rows = zip(*[arg.values for arg in args], strict=True)
    return tuple([NO_OUTPUT if NO_OUTPUT in row else function(*row) for row in rows])
