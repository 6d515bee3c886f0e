"""The search for an enumerated language. Each round grows the bank and then deduces from it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf

from synthmill.search.core.budget import Reason, Spent
from synthmill.search.core.frontier import LocalFrontier
from synthmill.search.core.space import INFINITY, Node, Problem, Space
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import Spec
from synthmill.search.enumeration.bank_index import BankIndex
from synthmill.search.enumeration.enumerator import Enumerator
from synthmill.search.enumeration.grammar import Ceiling, Grammar
from synthmill.search.enumeration.language import Enumerated, is_too_large
from synthmill.search.enumeration.scheduler import Unit, next_round, schedule, work_of_round
from synthmill.search.parallel.portions import WHOLE, Portion
from synthmill.search.parallel.team import Finished, Member
from synthmill.search.program.expression import Expr, Term

_WORK_FOR_A_SIZE = 1500
# Lambdas are slow to search, and meanwhile a decision tree often fits the examples by chance.
_SLOWNESS_OF_LAMBDAS = 10
_MOST_FOR_A_SWEEP = 200_000  # The extra work for completing the bank below `Grammar.always_swept`.
_HELPERS_BANK = 1 / 8  # As a share of the owner's, in a shared search with no skeletons.
_MAX_COST = 2000  # For a deduced program, in units of the costliest production.


def improvement_budget_for(size: float) -> float:
    """The work for finding a cheaper program. A large one is likelier to fit only by chance."""
    return float(_WORK_FOR_A_SIZE * size**1.5)


class EnumerativeSpace(Space[int]):
    """There is one open node at a time, whose bound is the cost that the bank has reached."""

    def __init__(
        self,
        language: Enumerated,
        problem: Problem,
        grammar: Grammar | None = None,
        counter: WorkCounter | None = None,
        proves: bool = False,
    ) -> None:
        """With `proves`, it will be expanded until it has a proof that no program is cheaper."""
        self._language, self._problem, self._proves = language, problem, proves
        self._counter = counter or WorkCounter(problem.budget)
        self._member: Member[Expr] = self._counter.member
        self._grammar = grammar = grammar or language.grammar(problem)
        self._enumerator = Enumerator(language, grammar, problem, self._counter)
        self._spec = Spec(grammar.start, tuple(map(language.constraint, problem.outputs)))
        max_call_cost = max((each.cost for each in grammar.productions), default=1)
        self._ceiling = grammar.max_cost or _MAX_COST * max_call_cost
        self._cheapest_call = min((each.cost for each in grammar.productions), default=1)
        self._improvement_budget = grammar.improvement_budget or self._usual_improvement_budget
        self._enough_work = 0.0
        self._most_proved = INFINITY
        self._most_claimed = grammar.cheapest_unsearched
        if lambdas := self._enumerator.bank.lambdas:
            self._most_claimed = min(self._most_claimed, lambdas.cheapest_call)
        if "cutoff" in problem.disabled:
            self._improvement_budget = lambda _: inf
        if not problem.improves:
            self._improvement_budget = lambda _: 0
        self._always_swept = grammar.always_swept
        self._found = LocalFrontier(problem)
        self._is_asked_for_more = self._is_browsing = False
        self._received: list[Term] = []  # From other processes, and not yet yielded.
        self._member.receive = self._receive
        self._round = 0.0

    def with_costs(
        self, weigh: Callable[[Enumerated, Grammar, WorkCounter], Grammar]
    ) -> "EnumerativeSpace":
        """A space with the same programs in the order of other costs. It proves none optimal."""
        own = self._grammar._replace(improvement_budget=self._improvement_budget, is_repriced=True)
        grammar = weigh(self._language, own, self._counter)
        return EnumerativeSpace(self._language, self._problem, grammar, self._counter)

    def roots(self) -> Iterable[Node[int]]:
        return [Node(0, 0, 0)] if self._spec.type in self._enumerator.bank.by_type else []

    def expand(self, nodes: Sequence[Node[int]], limit: int) -> Iterator[Node[int] | Term]:
        """Runs rounds until the improvement budget is spent, as early programs are seldom small."""
        rounds = nodes[0].state
        self._is_asked_for_more = self._found.has_enough
        if self._most_claimed < INFINITY and self._floor >= self._found.limit:
            raise Spent(Reason.STALLED)  # More work would give neither a program nor a proof.
        try:
            while True:
                yield from self._run_round()
                rounds += 1
                if self._may_stop or self._is_asked_for_more or not self._found.has_enough:
                    break
        except Finished:
            pass
        except Spent:
            yield from self._received
            raise
        while self._received:
            yield self._received.pop()
        bound = min(self._floor, self._most_claimed)
        if self._grammar.is_repriced and bound < INFINITY:
            bound = 0
        yield Node(rounds, 0, bound, rounds)

    def browse(self, ceiling: int, work: float) -> Iterator[Term]:
        """The programs below a cost that turn up within about so much work."""
        self._found.limit, self._enough_work = ceiling, work
        self._improvement_budget = lambda _: work
        self._is_browsing = True
        while not self._may_stop:
            yield from self._run_round()

    @property
    def _floor(self) -> int:
        """Every program that costs less has been seen, here or by another process."""
        return max(self._enumerator.floor, min(int(self._member.floor), self._most_proved))

    @property
    def _has_done_enough(self) -> bool:
        has_programs = self._is_browsing or (self._found.has_enough and not self._is_asked_for_more)
        return has_programs and self._counter.team_work > self._enough_work

    @property
    def _may_stop(self) -> bool:
        enumerator, limit = self._enumerator, self._found.limit
        is_swept = enumerator.bank.floor >= min(limit, self._always_swept) or enumerator.is_full
        is_long_over = self._counter.team_work > self._enough_work + _MOST_FOR_A_SWEEP
        return self._floor >= limit or (self._has_done_enough and (is_swept or is_long_over))

    def _usual_improvement_budget(self, program: Term) -> float:
        slowness = _SLOWNESS_OF_LAMBDAS if self._grammar.function_types else 1
        return slowness * improvement_budget_for(program.cost / self._cheapest_call)

    def _run_round(self) -> Iterator[Term]:
        """In a shared search, skeletons take most of the work, so processes take rounds in turn.

        Without skeletons the bank does, and only rounds that run in order can build it. Then the
        owner searches as if alone, and helpers build a small bank and search further beyond it.
        A proof needs the whole bank, so for that they leave deduction to the owner.
        """
        has_skeletons, bank_share = bool(self._grammar.skeletons), self._grammar.shares.bank
        ahead = None if has_skeletons else self._member.portion.among_helpers()
        units = [Unit("enumerate", bank_share), Unit("deduce", 1)]
        if ahead and self._proves and self._found.has_enough and not self._enumerator.is_full:
            units.pop()
        elif ahead:
            units[0] = Unit("enumerate", bank_share := bank_share * _HELPERS_BANK)
        total = work_of_round(self._round) * (bank_share + 1)
        for job, work in schedule(units, total, self._counter):
            yield from self._enumerate(ahead) if job == "enumerate" else self._deduce(work, ahead)
        turn = self._member.portion if has_skeletons else ahead or WHOLE
        self._round = next_round(self._round, turn)

    def _enumerate(self, ahead: Portion | None) -> Iterator[Term]:
        bank, counter = self._enumerator.bank, self._counter
        floor, next_look, has_more = bank.floor, 0.0, not self._enumerator.is_full
        while has_more and not self._may_stop and bank.floor < self._found.limit:
            if self._proves and self._enumerator.can_test_below(self._spec, self._found.limit):
                yield from self._look_ahead(lambda: self._found.limit, ahead or WHOLE)
                return
            before = counter.work
            has_more = self._enumerator.grow() and not counter.is_over
            counter.repeated += counter.work - before
            if bank.floor > floor or counter.work > next_look or not has_more:
                floor, next_look = bank.floor, counter.work * 1.1
                yield from self._checked(
                    BankIndex(bank, self._problem).cheapest(self._spec, INFINITY)
                )
                self._prove(WHOLE, self._enumerator.floor)

    def _deduce(self, work: float, ahead: Portion | None) -> Iterator[Term]:
        enumerator = self._enumerator

        def ceiling() -> int:
            return 0 if self._has_done_enough else min(self._found.limit, self._ceiling)

        if ahead and not enumerator.is_full:
            with self._counter.limited(work * enumerator.opaque_share(self._spec)):
                yield from self._look_ahead(ceiling, ahead)
        round_ = enumerator.round_()
        yield from self._checked(
            enumerator.deduce(round_, self._spec, work, ceiling, ahead or WHOLE)
        )
        self._prove(*enumerator.proof)
        has_stalled = enumerator.is_full or (
            enumerator.bank.has_ended and enumerator.floor < INFINITY
        )
        if has_stalled and not enumerator.was_cut and not self._may_stop:
            raise Spent(Reason.MEMORY if enumerator.is_full else Reason.STALLED)

    def _look_ahead(self, ceiling: Ceiling, portion: Portion) -> Iterator[Term]:
        yield from self._checked(self._enumerator.lookahead.terms(self._spec, ceiling, portion))
        self._prove(*self._enumerator.proof)

    def _prove(self, portion: Portion, cost: int) -> None:
        """That there is no program at all is for each process to find out by itself."""
        if cost < INFINITY:
            self._member.prove(portion, cost)

    def _checked(self, terms: Iterable[Term]) -> Iterator[Term]:
        root = self._grammar.at_the_root
        for term in terms:
            if self._grammar.has_functions and is_too_large(term.expr):
                self._most_claimed = 0  # The bank may have dropped a smaller term for this one.
            elif term.cost < self._found.limit:
                extra = root.total([term]) if root else 0
                cost = term.cost + extra if self._grammar.is_repriced else None
                if program := self._record(self._language.tidy(term.expr), cost):
                    self._member.offers.append((cost or program.cost, program.expr))
                    yield program

    def _record(self, expr: Expr, own_cost: int | None) -> Term | None:
        """Runs the program again, as a user's code may tell apart values that the bank merges."""
        language, problem = self._language, self._problem
        plain = language.term(expr, problem.rows)
        if not all(map(language.meets, plain.values, problem.outputs)):
            return None
        self._found.record(plain if own_cost is None else plain.at_cost(own_cost))
        last = self._found.programs[-1]
        self._enough_work = self._improvement_budget(last.at_cost(language.cost(last.expr)))
        return plain

    def _receive(self, programs: list[tuple[float, Expr]]) -> None:
        for cost, expr in programs:
            if program := self._record(expr, int(cost) if self._grammar.is_repriced else None):
                self._received.append(program)
                self._problem.budget.note_candidate()
            else:  # The other process's proof rests on this program.
                self._most_proved = min(self._most_proved, int(cost))
        has_proof = self._floor >= self._found.limit
        if has_proof or (self._has_done_enough and self._may_stop and not self._proves):
            raise Finished
