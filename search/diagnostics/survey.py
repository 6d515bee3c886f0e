"""Sorts the rows of a filled column into kinds, by how the program behaves on each.

A row is judged by its traits, such as how often a delimiter occurs in it. A trait that some example
has is known to be handled well. Any other is a possible reason for doubt.
"""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

from synthmill.search.core.budget import Budget
from synthmill.search.diagnostics.evidence import Support
from synthmill.search.diagnostics.rows import Outputs, check_time, in_time
from synthmill.search.program.expression import Row, Term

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
        outputs: Outputs,
        budget: Budget,
    ) -> None:
        """Raises Spent past the budget."""
        self.support, self._all_outputs, self.budget = support, outputs, budget
        given = dict.fromkeys(example.inputs for example in support.given)
        self.outputs = outputs.copy()  # Those of the rows that are no examples.
        for row in given:
            self.outputs.pop(row, None)
        self.alternatives: list[Alternative] = []
        self._groups: dict[Row, list[Traits]] = {}
        self._traits: dict[Row, Traits] = {}
        self._objections: dict[Trait, set[Row]] = {}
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
        sites = {site: repr(site) for site in {trait.site for trait in counts}}
        ordered = sorted(counts, key=lambda trait: (sites[trait.site], trait.name, repr(trait[2])))
        self.counts = {trait: counts[trait] for trait in ordered}
        self._shown = Counter(map(self._merged, shown))
        self.forget_answers()

    def forget_answers(self) -> None:
        # How many examples have each value of each trait, and how many reach each site.
        self.seen: dict[tuple[Hashable, str], dict[str | int, int]] = defaultdict(dict)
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
        if row not in self._traits:
            objections = (trait for trait, rows in self._objections.items() if row in rows)
            self._traits[row] = self._merged(self._groups[row]).union(objections)
        return self._traits[row]

    def rows_with(self, trait: Trait) -> list[Row]:
        return list(chain.from_iterable(chain(*self._rows[trait])))

    def rows_read_with(self, trait: Trait) -> list[Row]:
        """Those that are sure to have the trait."""
        if trait in self._objections:
            return self.rows_with(trait)
        return [alike[0] for alike in chain(*self._rows[trait])]

    def other_outputs(self, row: Row) -> list[Any]:
        """What the alternatives that differ on a row give for it."""
        others: list[Any] = []
        for number, (program, _) in enumerate(self.alternatives):
            if row in self._objections.get(Trait(number, DIFFERS, 1), ()):
                other = self.support.language.evaluator(program.expr)(row)
                others += [other] * (other not in others)
        return others

    def compare(self, alternatives: Iterable[Alternative]) -> None:
        """Adds a trait to the rows where each alternative gives another output, or none."""
        known = {each.program.expr for each in self.alternatives}
        new = [each for each in alternatives if each.program.expr not in known]
        programs = [each.program.expr for each in new]
        found = self._all_outputs.compare(self.support.language, programs, self.budget)
        for number, disagreement in enumerate(found, len(self.alternatives)):
            for name, rows in zip((DIFFERS, FAILS), disagreement, strict=True):
                if rows:
                    self.object(Trait(number, name, 1), rows)
        self.alternatives += new

    def object(self, trait: Trait, rows: list[Row]) -> None:
        """Gives these rows a trait that depends on more than the row itself."""
        self._rows[trait], self.counts[trait] = [[rows]], len(rows)
        self._objections[trait] = set(rows)
        self._traits.clear()

    def _read(self, traits: TraitReader) -> dict[Traits, list[_Alike]]:
        """The rows that have each group. In a long column, it reads a sample and each layout."""
        members, latest = defaultdict(list), dict[Hashable, _Alike]()
        step = len(self.outputs) // _MOST_SAMPLED + 1
        layouts = (
            self._all_outputs.layouts(traits.layout, self.budget) if step > 1 else repeat(None)
        )
        layouts = compress(layouts, map(self.outputs.__contains__, self._all_outputs))
        rows = zip(self.outputs, layouts, strict=False)
        for place, (row, layout) in enumerate(rows):
            if place % step and (alike := latest.get(layout)):
                alike.append(row)
                self._groups[row] = self._groups[alike[0]]
                continue
            check_time(self.budget)
            latest[layout], self._groups[row] = [row], traits(row, self.outputs[row])
            for group in self._groups[row]:
                members[group].append(latest[layout])
        return members

    def _merged(self, groups: Sequence[Traits]) -> Traits:
        return Traits().union(*map(self._pooled.__getitem__, groups))

    def _see(self, traits: Traits, examples: int) -> None:
        self.reached.update(dict.fromkeys([trait.site for trait in traits], examples))
        for site, name, value in traits:
            values = self.seen[site, name]
            values[value] = values.get(value, 0) + examples


def _with_rare_values_pooled(sizes: Mapping[Traits, int]) -> dict[Traits, Traits]:
    """Each group of traits, with RARE in place of the texts that are not among the commonest."""
    counts: dict[tuple[Hashable, str], dict[Trait, int]] = defaultdict(partial(defaultdict, int))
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
