"""Sorts the rows of a filled column into kinds, by how the program behaves on each.

A row is judged by its traits, such as how often a delimiter occurs in it. A trait that some example
has is known to be handled well. Any other is a possible reason for doubt.
"""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from synthmill.search.core.budget import Budget, Reason, Spent
from synthmill.search.diagnostics.evidence import Support
from synthmill.search.diagnostics.rows import in_time
from synthmill.search.program.expression import NO_OUTPUT, Row, Term
from synthmill.search.program.fuel import size

# A trait's less common texts count as one value, or else free text would have a kind for each row.
_MOST_VALUES = 12
RARE = "\0"
_MOST_SAMPLED = 5000  # Reading a row's traits takes several times as long as running the program.
# The names of the traits that an alternative gives. Their site is its index in `alternatives`.
DIFFERS, FAILS = "differs", "fails"
DISAGREE = "another program fits the examples nearly as well, and gives something else here"


class Trait(NamedTuple):
    site: Hashable  # The part of the program that it is about.
    name: str
    value: str | int


Traits = frozenset[Trait]
_Alike = list[Row]  # A row whose traits were read, and then those that are taken to have the same.


class TraitReader(ABC):
    """Describes how one program behaves on a row."""

    @abstractmethod
    def __call__(self, row: Row, output: Any) -> list[Traits]:
        """The row's traits. They come in groups, which many rows share."""

    def layout(self, row: Row, output: Any) -> Hashable:
        """A key that is quick to work out. Rows with the same one have nearly the same traits."""
        return row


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
        self._groups: dict[Row, list[Traits]] = {}
        self._objections: dict[Row, set[Trait]] = defaultdict(set)
        members = self._read(traits)
        run = support.language.evaluator(support.program.expr)
        shown = [traits(row, run(row)) for row in in_time(given, budget)]
        sizes = Counter({group: sum(map(len, alike)) for group, alike in members.items()})
        self._pooled = _with_rare_values_pooled(sizes + Counter(chain.from_iterable(shown)))
        self._rows: dict[Trait, list[list[_Alike]]] = defaultdict(list)
        counts = Counter[Trait]()
        for group, alike in members.items():
            for trait in self._pooled[group]:
                self._rows[trait].append(alike)
                counts[trait] += sizes[group]
        # How many of the rows that are no examples have each trait. The order is repeatable.
        self.counts = {trait: counts[trait] for trait in sorted(counts, key=repr)}
        self._shown = Counter(map(self._merged, shown))
        self.forget_answers()

    def forget_answers(self) -> None:
        # How many examples have each value of each trait, and how many reach each site.
        self.seen: dict[tuple[Hashable, str], Counter[str | int]] = defaultdict(Counter)
        self.reached: Counter[Hashable] = Counter()
        self.answered: list[Row] = []
        for traits, examples in self._shown.items():
            self._see(traits, examples)

    def answer(self, row: Row) -> None:
        """Supposes that a user has confirmed this row's output."""
        self.answered.append(row)
        self._see(self.traits_of(row), 1)

    def is_new(self, trait: Trait) -> bool:
        return trait.value not in self.seen[trait[:2]]

    def traits_of(self, row: Row) -> Traits:
        return self._merged(self._groups[row]).union(self._objections.get(row, ()))

    def rows_with(self, trait: Trait) -> list[Row]:
        return [row for alike in chain(*self._rows[trait]) for row in alike]

    def rows_read_with(self, trait: Trait) -> list[Row]:
        """Those that are sure to have the trait."""
        return [alike[0] for alike in chain(*self._rows[trait])]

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
                    if value is not NO_OUTPUT and not language.meets(other, value):
                        found[number, FAILS].append(row)
                elif not language.meets(value, other):
                    found[number, DIFFERS].append(row)
                    if other not in self.other_outputs[row]:
                        self.other_outputs[row].append(other)
                        if (room := room - size(other)) < 0:
                            raise Spent(Reason.MEMORY)
        for (number, name), rows in sorted(found.items()):
            trait = Trait(len(self.alternatives) - len(new) + number, name, 1)
            self._rows[trait], self.counts[trait] = [[[row] for row in rows]], len(rows)
            for row in rows:
                self._objections[row].add(trait)

    def _read(self, traits: TraitReader) -> dict[Traits, list[_Alike]]:
        """The rows that have each group. In a long column, it reads a sample and each layout."""
        members, latest = defaultdict(list), dict[Hashable, _Alike]()
        step = len(self.outputs) // _MOST_SAMPLED + 1
        for place, (row, output) in enumerate(in_time(self.outputs.items(), self._budget)):
            layout = traits.layout(row, output) if step > 1 else None
            if place % step and (alike := latest.get(layout)):
                alike.append(row)
                self._groups[row] = self._groups[alike[0]]
                continue
            latest[layout], self._groups[row] = [row], traits(row, output)
            for group in self._groups[row]:
                members[group].append(latest[layout])
        return members

    def _merged(self, groups: Sequence[Traits]) -> Traits:
        return Traits().union(*map(self._pooled.__getitem__, groups))

    def _see(self, traits: Traits, examples: int) -> None:
        self.reached.update(dict.fromkeys([trait.site for trait in traits], examples))
        for site, name, value in traits:
            self.seen[site, name][value] += examples


def _with_rare_values_pooled(sizes: Mapping[Traits, int]) -> dict[Traits, Traits]:
    """Each group of traits, with RARE in place of the texts that are not among the commonest."""
    counts: dict[tuple[Hashable, str], dict[Trait, int]] = defaultdict(Counter)
    for group, rows in sizes.items():
        for trait in group:
            # Single characters are few, and each rare one may be a kind of dirt of its own.
            if isinstance(trait.value, str) and len(trait.value) > 1:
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
