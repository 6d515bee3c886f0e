"""Sorts the rows of a filled column into kinds, by how the program behaves on each.

A row is judged by its traits, such as how often a delimiter occurs in it. A trait that some example
has is known to be handled well. Any other is a possible reason for doubt.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from synthmill.search.core.budget import Budget, Reason, Spent
from synthmill.search.diagnostics.evidence import Support
from synthmill.search.diagnostics.rows import in_time
from synthmill.search.program.expression import NO_OUTPUT, Row, Term
from synthmill.search.program.fuel import size

# A trait's less common texts count as one value, or else free text would have a kind for each row.
_MOST_VALUES = 12
RARE = "\0"
# The names of the traits that an alternative gives. Their site is its index in `alternatives`.
DIFFERS, FAILS = "differs", "fails"
DISAGREE = "another program fits the examples nearly as well, and gives something else here"


class Trait(NamedTuple):
    site: Hashable  # The part of the program that it is about.
    name: str
    value: str | int


Traits = frozenset[Trait]
# From a row and its output to its traits. They come in groups, which many rows share.
TraitReader = Callable[[Row, Any], Iterable[Traits]]


class Alternative(NamedTuple):
    """Another program that fits the examples."""

    program: Term
    gap: float  # How much worse it scores than the best.


class Survey:
    """The traits of a task's examples and of its other rows."""

    def __init__(
        self,
        support: Support,
        traits: TraitReader,
        outputs: Mapping[Row, Any],
        budget: Budget,
    ) -> None:
        """`outputs` has the program's value for each distinct row. Raises Spent past the budget."""
        self.support, self._budget = support, budget
        given = dict.fromkeys(example.inputs for example in support.given)
        self.outputs = {row: value for row, value in outputs.items() if row not in given}
        self.alternatives: list[Alternative] = []
        self.other_outputs: dict[Row, list[Any]] = defaultdict(list)
        self._groups = {
            row: list(traits(row, value)) for row, value in in_time(self.outputs.items(), budget)
        }
        run = support.language.evaluator(support.program.expr)
        shown = [list(traits(row, run(row))) for row in in_time(given, budget)]

        members: dict[Traits, list[Row]] = defaultdict(list)
        for row, groups in self._groups.items():
            for group in groups:
                members[group].append(row)
        sizes = Counter(group for groups in shown for group in groups)
        sizes.update({group: len(rows) for group, rows in members.items()})
        self._pooled = _with_rare_values_pooled(sizes)
        self._rows: dict[Trait, list[list[Row]]] = defaultdict(list)
        for group, rows in members.items():
            for trait in self._pooled[group]:
                self._rows[trait].append(rows)
        # How many of the rows that are no examples have each trait. The order is repeatable.
        self.counts = {t: sum(map(len, self._rows[t])) for t in sorted(self._rows, key=repr)}
        self._shown = [self._merged(groups) for groups in shown]
        self.forget_answers()

    def forget_answers(self) -> None:
        # How many examples have each value of each trait, and how many reach each site.
        self.seen: dict[tuple[Hashable, str], Counter[str | int]] = defaultdict(Counter)
        self.reached: Counter[Hashable] = Counter()
        self.answered: list[Row] = []
        for traits in self._shown:
            self._see(traits)

    def answer(self, row: Row) -> None:
        """Supposes that a user has confirmed this row's output."""
        self.answered.append(row)
        self._see(self.traits_of(row))

    def is_new(self, trait: Trait) -> bool:
        return trait.value not in self.seen[trait[:2]]

    def traits_of(self, row: Row) -> Traits:
        return self._merged(self._groups[row])

    def rows_with(self, trait: Trait) -> list[Row]:
        return [row for rows in self._rows[trait] for row in rows]

    def compare(self, alternatives: Iterable[Alternative]) -> None:
        """Adds a trait to the rows where each alternative gives another output, or none."""
        language, room = self.support.language, self._budget.output_bytes
        known = {each.program.expr for each in self.alternatives}
        new = [each for each in alternatives if each.program.expr not in known]
        self.alternatives += new
        runs = [language.evaluator(each.program.expr) for each in new]
        found: dict[tuple[int, str], list[Row]] = defaultdict(list)
        # Row by row, so that what one alternative works out for a row is still cached for the next.
        for row, value in in_time(self.outputs.items(), self._budget) if new else ():
            for number, run in enumerate(() if language.is_blank(row) else runs):
                other = run(row)
                if other is NO_OUTPUT:
                    if not language.meets(other, value) and value is not NO_OUTPUT:
                        found[number, FAILS].append(row)
                elif not language.meets(value, other):
                    found[number, DIFFERS].append(row)
                    if other not in self.other_outputs[row]:
                        self.other_outputs[row].append(other)
                        if (room := room - size(other)) < 0:
                            raise Spent(Reason.MEMORY)
        for (number, name), rows in sorted(found.items()):
            trait = Trait(len(self.alternatives) - len(new) + number, name, 1)
            group = frozenset([trait])
            self._pooled[group], self._rows[trait], self.counts[trait] = group, [rows], len(rows)
            for row in rows:
                self._groups[row].append(group)

    def _merged(self, groups: Sequence[Traits]) -> Traits:
        return Traits().union(*map(self._pooled.__getitem__, groups))

    def _see(self, traits: Traits) -> None:
        self.reached.update({trait.site for trait in traits})
        for site, name, value in traits:
            self.seen[site, name][value] += 1


def _with_rare_values_pooled(sizes: Mapping[Traits, int]) -> dict[Traits, Traits]:
    """Each group of traits, with RARE in place of the texts that are not among the commonest."""
    counts: dict[tuple[Hashable, str], dict[Trait, int]] = defaultdict(Counter)
    for group, rows in sizes.items():
        for trait in group:
            if isinstance(trait.value, str):
                counts[trait[:2]][trait] += rows
    rare = {
        trait: trait._replace(value=RARE)
        for values in counts.values()
        if len(values) > _MOST_VALUES
        for trait in sorted(values, key=lambda each: (-values[each], each.value))[_MOST_VALUES:]
    }
    return {
        group: group if rare.keys().isdisjoint(group) else Traits(rare.get(t, t) for t in group)
        for group in sizes
    }
