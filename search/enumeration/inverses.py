"""Makes a rule of an inverse that is written for one example at a time."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, repeat
from typing import Any

from synthmill.search.enumeration.deducer import BankDeducer, Turn, beyond_the_bank
from synthmill.search.enumeration.vocabulary import Inverse, Production
from synthmill.search.expression import NO_OUTPUT, Term
from synthmill.search.goal import ANYTHING, UNASKED, Goal, OneOf, Want
from synthmill.search.rule import Case, Rule

_MOST_OPTIONS = 200  # With more, values are tested and not listed.
_SMALL = 1
_BREADTH = 4  # How many terms are tried for an argument, for each unit of effort.


class _Passes(Want, frozen=True, cache_hash=True):
    test: Callable[..., bool]
    outputs: tuple[Any, ...]
    earlier: tuple[Any, ...]

    def accepts(self, value: Any) -> bool:
        for output in self.outputs:  # noqa: SIM110 (`any` takes twice as long.)
            if self.test(output, *self.earlier, value):
                return True
        return False


class _Completes(Want, frozen=True, cache_hash=True):
    """A last argument with which a call gives what is wanted."""

    production: Production
    before: tuple[Any, ...]
    after: tuple[Any, ...]
    image: Want

    def accepts(self, value: Any) -> bool:
        output = self.production.value(*self.before, value, *self.after)
        return output is not NO_OUTPUT and self.image.accepts(output)


def inverse_rule(production: Production, inverse: Inverse) -> Rule[Turn]:
    def cases(deducer: Any, goal: Goal, ceiling: int) -> Iterable[Case]:
        is_listed = any(isinstance(want, OneOf) for want in goal.wants)
        if not is_listed or deducer.meter.is_over or (inverse.is_guess and not deducer.guesses):
            return ()
        if 2 * deducer.effort < inverse.rarity and not inverse.is_guess:
            return ()
        return _Inversion(deducer, production, inverse, goal, ceiling).run()

    return Rule(None, cases, beyond_the_bank)


class _Inversion:
    def __init__(
        self, deducer: BankDeducer, production: Production, inverse: Inverse, goal: Goal, top: int
    ) -> None:
        self._deducer, self._production, self._inverse = deducer, production, inverse
        self._goal, self._ceiling, self._meter = goal, top, deducer.meter
        self._steps = inverse.steps
        self._found: list[Case] = []
        notes = deducer.context.notes
        # For each step and example, what is wanted after some earlier values.
        self._known: list[list[dict[tuple[Any, ...], Want | None]]] = [
            notes.setdefault((production, inverse, want), [{} for _ in self._steps])
            for want in goal.wants
        ]
        self._meter.spend(4 + 1.5 * len(goal.wants))

    def run(self) -> list[Case]:
        self._choose([], self._deducer.effort)
        return self._found

    def _choose(self, done: list[Term], effort: float) -> bool:
        """Returns whether the earlier terms left anything to try."""
        if len(done) == len(self._steps) - 1:
            return self._close(done, effort)
        if (goal := self._subgoal(done, is_lookup=False)) is None:
            return False
        deducer, step, spent = self._deducer, self._steps[len(done)], self._spent(done)
        most, rank = int(max(effort, effort**1.5) * _BREADTH) + 1, 1
        if step.progress:
            terms = deducer.lookup.by_progress(goal, most, step.progress)
        else:
            known = [term for term in deducer.at_hand(goal) if spent + term.cost < self._ceiling]
            terms = chain(known, deducer.lookup.listing(goal, most))
        for term in terms:
            if self._meter.is_over:
                return True
            if spent + term.cost < self._ceiling:
                rank += self._take(done, term, effort / rank)
            elif not step.progress:
                return True
        if rank == 1 and step.options:
            lesser = deducer.with_effort(effort / self._inverse.rarity)
            for term in lesser.terms(goal, self._ceiling - spent):
                rank += self._take(done, term, effort)
        return rank > 1

    def _take(self, done: list[Term], term: Term, effort: float) -> bool:
        step = self._steps[len(done)]
        if not step.is_reused or term.cost <= _SMALL:
            return self._choose([*done, term], effort)
        at_hand = self._deducer.context.at_hand[self._production.args[step.position]]
        at_hand.append(term)
        is_viable = self._choose([*done, term], effort)
        at_hand.pop()
        return is_viable

    def _close(self, done: list[Term], effort: float) -> bool:
        deducer, inverse = self._deducer, self._inverse
        lessers = [deducer.with_effort(effort / inverse.rarity)]
        # Inverses that test their terms fail at once after a wrong guess, so they lose no effort.
        is_likely = inverse.is_guess and (
            done[0].cost <= _SMALL
            or done[0] in deducer.context.at_hand[self._production.args[self._steps[0].position]]
        )
        if is_likely:
            lessers.insert(0, deducer.with_effort(deducer.effort, guesses=False))
        goal = self._subgoal(done, is_lookup=not lessers[0].effort)
        if goal is None or goal == self._goal:
            return False
        for lesser in lessers:
            for last in lesser.terms(goal, self._ceiling - self._spent(done)):
                self._finish([*done, last])
        return True

    def _spent(self, done: list[Term]) -> int:
        """The least that the call costs without the next argument."""
        later = len(self._steps) - len(done) - 1
        return self._production.cost + later + sum([term.cost for term in self._args(done)])

    def _args(self, done: Sequence[Any]) -> list[Any]:
        """Those of the steps' terms or values that are arguments, in the call's order."""
        placed = {s.position: it for s, it in zip(self._steps, done, strict=False) if not s.is_hint}
        return [placed[position] for position in sorted(placed)]

    def _finish(self, done: list[Term]) -> None:
        term = self._production.call(self._args(done))
        self._meter.budget.candidates += 1
        if self._goal.accepts(term.values):
            self._found.append((term,))
            if self._deducer.problem.keep == 1:
                self._ceiling = min(self._ceiling, term.cost)

    def _subgoal(self, done: list[Term], is_lookup: bool) -> Goal | None:
        """Most goals are only looked up, and fail on an early example. Those are cut short."""
        place, wants, lookup = len(done), list[Want](), self._deducer.lookup
        type, banked = self._production.args[self._steps[place].position], -1
        turn = self._deducer.context
        is_lookup &= type not in turn.literals and not turn.at_hand[type]
        rows = zip(*[term.values for term in done], strict=True) if done else repeat(())
        self._meter.spend(3)
        for known, wanted, earlier in zip(self._known, self._goal.wants, rows, strict=False):
            want: Want | None = UNASKED
            if wanted is not UNASKED and (want := known[place].get(earlier, UNASKED)) is UNASKED:
                want = known[place][earlier] = self._want(wanted, earlier)
            if want is None:
                return None
            if (
                is_lookup
                and isinstance(want, OneOf)
                and not (banked := banked & lookup.hits(type, len(wants), want))
            ):
                return None
            wants.append(want)
        self._meter.work += 5 + 0.4 * len(wants)
        return Goal(type, tuple(wants))

    def _want(self, wanted: Want, earlier: tuple[Any, ...]) -> Want | None:
        """What the next step must give on one example, or None if nothing would work."""
        if NO_OUTPUT in earlier:
            return None
        step, is_last = self._steps[len(earlier)], len(earlier) == len(self._steps) - 1
        loose: Want = ANYTHING
        if is_last:
            args, position = tuple(self._args(earlier)), step.position
            loose = _Completes(self._production, args[:position], args[position:], wanted)
        self._meter.spend(4)
        if not isinstance(wanted, OneOf):
            return loose
        if step.test:
            loose = _Passes(step.test, wanted.options, earlier)
        if not step.options:
            return loose
        listed = (option for output in wanted.options for option in step.options(output, *earlier))
        options = list(islice(listed, _MOST_OPTIONS + 1))
        self._meter.spend(len(wanted.options) + len(options))
        if len(options) > _MOST_OPTIONS or any(option is ANYTHING for option in options):
            return loose
        distinct = dict.fromkeys(options)
        working = tuple(filter(loose.accepts, distinct) if is_last else distinct)
        return OneOf(working) if working else None
