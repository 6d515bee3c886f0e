"""Compiles witness functions, which see one example at a time, into rules for whole specs.

The rules take arguments from the bank and deduce the rest, as Duet does (Lee 2021).
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, repeat
from typing import Any

from synthmill.search.deduction.deducer import Case, Rule
from synthmill.search.deduction.spec import ANYTHING, UNASKED, Constraint, Near, OneOf, Spec
from synthmill.search.enumeration.deducer import BankDeducer, Round, beyond_the_bank
from synthmill.search.enumeration.productions import FunctionType, Production
from synthmill.search.program.expression import NO_OUTPUT, Term
from synthmill.search.program.witness import Chain

_MOST_OPTIONS = 200  # With more, values are tested and not listed.
_SMALL = 1  # The cost of a leaf.
_BREADTH = 4  # How many terms are tried for an argument, for each unit of effort.


class _Passes(Constraint, frozen=True, cache_hash=True):
    """Accepts a value that passes a witness function's test for one of the outputs."""

    test: Callable[..., bool]
    outputs: tuple[Any, ...]
    earlier: tuple[Any, ...]

    def accepts(self, value: Any) -> bool:
        for output in self.outputs:  # noqa: SIM110 (`any` takes twice as long.)
            if self.test(output, *self.earlier, value):
                return True
        return False


class _Completes(Constraint, frozen=True, cache_hash=True):
    """Accepts a last argument with which the call's output meets a constraint."""

    production: Production
    before: tuple[Any, ...]
    after: tuple[Any, ...]
    image: Constraint

    def accepts(self, value: Any) -> bool:
        output = self.production.value(*self.before, value, *self.after)
        return output is not NO_OUTPUT and self.image.accepts(output)


def witness_rules(productions: Iterable[Production]) -> list[tuple[str, Rule[Round]]]:
    """Each rule with its type of spec, in the order in which to try them."""
    chains = [(each, own) for each in productions for own in _useful_chains(each)]
    # A chain that keeps all its effort can spell out nearly any output. It comes last, so that the
    # others have lowered the ceiling by then.
    chains.sort(key=lambda pair: pair[1].rarity == 1)
    return [(each.type, _rule(each, own)) for each, own in chains]


def _useful_chains(production: Production) -> Iterable[Chain]:
    if production.rules or production.is_tree:  # Its own rules or the tree learner do better.
        return ()
    useful: dict[Any, Chain] = {}
    for own in production.operator.witnesses:
        # Solving for either argument of a symmetric production finds the same terms.
        key = own.witnesses[1].options if own.is_guess and production.is_symmetric else own
        # A lambda's values can't be compared, so no chain can end by solving for one.
        if own.rarity and not isinstance(production.args[own.witnesses[-1].position], FunctionType):
            useful.setdefault(key, own)
    return useful.values()


def _rule(production: Production, own: Chain) -> Rule[Round]:
    rarity, is_guess = own.rarity, own.is_guess
    assert rarity

    def cases(deducer: Any, spec: Spec, ceiling: int) -> Iterable[Case]:
        is_listed = any(isinstance(constraint, OneOf) for constraint in spec.constraints)
        if not is_listed or deducer.counter.is_over or (is_guess and not deducer.guesses):
            return ()
        if 2 * deducer.effort < rarity and not is_guess:
            return ()
        return _Inversion(deducer, production, own, spec, ceiling).run()

    return Rule(None, cases, beyond_the_bank)


class _Inversion:
    """Chooses a term for each witness of a chain in turn, so that the call meets one spec."""

    def __init__(
        self, deducer: BankDeducer, production: Production, own: Chain, spec: Spec, top: int
    ) -> None:
        assert own.rarity
        self._deducer, self._production = deducer, production
        self._spec, self._ceiling, self._counter = spec, top, deducer.counter
        self._witnesses, self._rarity, self._is_guess = own.witnesses, own.rarity, own.is_guess
        self._found: list[Case] = []
        notes = deducer.context.notes
        # For each example and witness, this caches the constraint that follows from earlier values.
        self._known: list[list[dict[tuple[Any, ...], Constraint | None]]] = [
            notes.setdefault((production, own, constraint), [{} for _ in self._witnesses])
            for constraint in spec.constraints
        ]
        self._counter.spend(4 + 1.5 * len(spec.constraints))

    def run(self) -> list[Case]:
        self._choose([], self._deducer.effort)
        return self._found

    def _choose(self, done: list[Term], effort: float) -> bool:
        """Returns whether the earlier terms left anything to try."""
        if len(done) == len(self._witnesses) - 1:
            return self._close(done, effort)
        if (spec := self._subspec(done, is_lookup=False)) is None:
            return False
        deducer, witness, spent = self._deducer, self._witnesses[len(done)], self._spent(done)
        most, rank = int(max(effort, effort**1.5) * _BREADTH) + 1, 1
        if witness.progress:
            terms = deducer.lookup.by_progress(spec, most, witness.progress)
        else:
            known = [term for term in deducer.at_hand(spec) if spent + term.cost < self._ceiling]
            terms = chain(known, deducer.lookup.listing(spec, most))
        for term in terms:
            if self._counter.is_over:
                return True
            if spent + term.cost < self._ceiling:
                rank += self._take(done, term, effort / rank)
            elif not witness.progress:
                return True
        if rank == 1 and witness.options:
            lesser = deducer.with_effort(effort / self._rarity)
            for term in lesser.terms(spec, self._ceiling - spent):
                rank += self._take(done, term, effort)
        return rank > 1

    def _take(self, done: list[Term], term: Term, effort: float) -> bool:
        witness = self._witnesses[len(done)]
        if not witness.is_reused or term.cost <= _SMALL:
            return self._choose([*done, term], effort)
        at_hand = self._deducer.context.at_hand[self._production.args[witness.position]]
        at_hand.append(term)
        is_viable = self._choose([*done, term], effort)
        at_hand.pop()
        return is_viable

    def _close(self, done: list[Term], effort: float) -> bool:
        deducer, first = self._deducer, self._witnesses[0]
        lessers = [deducer.with_effort(effort / self._rarity)]
        # After a likely guess, the chains that don't guess keep the full effort, since they fail at
        # once if the guess was wrong.
        is_likely = self._is_guess and (
            done[0].cost <= _SMALL
            or done[0] in deducer.context.at_hand[self._production.args[first.position]]
        )
        if is_likely:
            lessers.insert(0, deducer.with_effort(deducer.effort, guesses=False))
        spec = self._subspec(done, is_lookup=not lessers[0].effort)
        if spec is None or spec == self._spec:
            return False
        for lesser in lessers:
            for last in lesser.terms(spec, self._ceiling - self._spent(done)):
                self._finish([*done, last])
        return True

    def _spent(self, done: list[Term]) -> int:
        """The least that the call costs without the next argument."""
        later = len(self._witnesses) - len(done) - 1
        return self._production.cost + later + sum([term.cost for term in self._args(done)])

    def _args(self, done: Sequence[Any]) -> list[Any]:
        """The chosen terms or values without the hints, in the order of the call's arguments."""
        pairs = zip(self._witnesses, done, strict=False)
        placed = {witness.position: it for witness, it in pairs if not witness.is_hint}
        return [placed[position] for position in sorted(placed)]

    def _finish(self, done: list[Term]) -> None:
        term = self._production.call(self._args(done))
        self._counter.budget.candidates += 1
        if self._spec.accepts(term.values):
            self._found.append((term,))
            if self._deducer.problem.keep == 1:
                self._ceiling = min(self._ceiling, term.cost)

    def _subspec(self, done: list[Term], is_lookup: bool) -> Spec | None:
        """The next witness's spec. One that is only looked up is dropped at its first miss."""
        place, constraints, lookup = len(done), list[Constraint](), self._deducer.lookup
        type, banked = self._production.args[self._witnesses[place].position], -1
        round_ = self._deducer.context
        is_lookup &= type not in round_.literals and not round_.at_hand[type]
        rows = zip(*[term.values for term in done], strict=True) if done else repeat(())
        self._counter.spend(3)
        for known, required, earlier in zip(
            self._known, self._spec.constraints, rows, strict=False
        ):
            constraint: Constraint | None = UNASKED
            if (
                required is not UNASKED
                and (constraint := known[place].get(earlier, UNASKED)) is UNASKED
            ):
                constraint = known[place][earlier] = self._constraint(required, earlier)
            if constraint is None:
                return None
            if (
                is_lookup
                and isinstance(constraint, OneOf)
                and not (banked := banked & lookup.hits(type, len(constraints), constraint))
            ):
                return None
            constraints.append(constraint)
        self._counter.work += 5 + 0.4 * len(constraints)
        return Spec(type, tuple(constraints))

    def _constraint(self, required: Constraint, earlier: tuple[Any, ...]) -> Constraint | None:
        """The next witness's constraint on one example, or None if nothing would work."""
        if NO_OUTPUT in earlier:
            return None
        witness, is_last = self._witnesses[len(earlier)], len(earlier) == len(self._witnesses) - 1
        loose: Constraint = ANYTHING
        if is_last:
            args, position = tuple(self._args(earlier)), witness.position
            loose = _Completes(self._production, args[:position], args[position:], required)
        self._counter.spend(4)
        if not isinstance(required, OneOf):
            return loose
        if witness.test:
            loose = _Passes(witness.test, required.options, earlier)
        if not witness.options:
            return loose
        listed = (
            option for output in required.options for option in witness.options(output, *earlier)
        )
        options = list(islice(listed, _MOST_OPTIONS + 1))
        self._counter.spend(len(required.options) + len(options))
        if len(options) > _MOST_OPTIONS or any(option is ANYTHING for option in options):
            return loose
        distinct = dict.fromkeys(options)
        working = tuple(filter(loose.accepts, distinct) if is_last else distinct)
        if working and is_last and isinstance(required, Near):
            return Near(working, loose.accepts, is_scanned=False)
        return OneOf(working) if working else None
