"""The make-up of one long column: its usual kind of row, its rare kinds, and its dirt."""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from random import Random
from typing import TypeVar

from faker import Faker

from synthmill.models.text.jobs.job import Job, JobMaker

T = TypeVar("T")
Sampler = Callable[[], T]

_REGULAR_SHARE = 0.3  # Some of the other columns draw no rare kind either.
_RAREST, _COMMONEST = 0.003, 0.15
_TRIAL_ROWS = 30
_PLACEHOLDERS = ["", "", "", "", "N/A", "NULL", "-", "unknown", "TBD", "n/a", "?", "None"]


class Column:
    """Draws one job's parameters. Each method that returns a sampler is called once a job."""

    def __init__(self, random: Random, fake: Faker) -> None:
        self.random, self.fake = random, fake
        self.is_regular = random.random() < _REGULAR_SHARE

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, options: str) -> str:
        return self.random.choice(options.split("|"))

    def rarely(self, usual: T, rare: Sequence[T], chance: float = 0.5) -> Sampler[T]:
        """Samples `usual`. With probability `chance`, an irregular column has rare kinds too."""
        if self.is_regular or not rare or not self.chance(chance):
            return lambda: usual
        kinds = self.random.sample(rare, min(len(rare), self.random.choice([1, 1, 1, 2, 2, 3])))
        shares = [_RAREST * (_COMMONEST / _RAREST) ** self.random.random() for _ in kinds]
        kinds, shares = [usual, *kinds], [1 - sum(shares), *shares]
        return lambda: self.random.choices(kinds, shares)[0]

    def forms(self, usual: str, rare: str, chance: float = 0.5) -> Sampler[str]:
        """Like `rarely`, with `|` between options, and one of `usual` chosen for the job."""
        return self.rarely(self.pick(usual), rare.split("|"), chance)

    def zipf(self, options: Sequence[T]) -> Sampler[T]:
        """Samples all the options, in a regular column too, with a long tail of rare ones."""
        power = self.random.uniform(0.7, 2.2)
        weights = [rank**-power for rank in range(1, len(options) + 1)]
        return lambda: self.random.choices(options, weights)[0]

    def some(self, options: str) -> Sampler[str]:
        """Samples a few of the options, as a column of categories does."""
        every = options.split("|")
        return self.zipf(self.random.sample(every, self.random.randint(2, len(every))))

    def optional(self, value: Sampler[str], usually: bool = False) -> Sampler[str]:
        """A part that rows mostly have, or mostly lack. In a few columns both are common."""
        if not self.is_regular and self.chance(0.12):
            return lambda: value() if self.chance(0.5) else ""
        is_there = self.rarely(usually, [not usually], 0.4)
        return lambda: value() if is_there() else ""

    def pool(self, value: Sampler[str], size: int) -> Sampler[str]:
        """Samples values that are drawn once, since Faker is too slow to call for each row."""
        values = [value() for _ in range(size)]
        return lambda: self.random.choice(values)

    @cached_property
    def word(self) -> Sampler[str]:
        return self.pool(self.fake.word, 150)

    @cached_property
    def first_name(self) -> Sampler[str]:
        return self.pool(self.fake.first_name, 100)

    @cached_property
    def last_name(self) -> Sampler[str]:
        return self.pool(self.fake.last_name, 150)


def messy(maker: Callable[[Column], Job]) -> JobMaker:
    """Adds what any export may have: stray spaces, placeholders, and a column of no use."""

    @wraps(maker)
    def make(random: Random, fake: Faker) -> Job:
        column = Column(random, fake)
        job = maker(column)
        trial = [job() for _ in range(_TRIAL_ROWS)]
        # No one asks for a job that changes nothing, or that gives every row the same output.
        if len({output for _, output in trial}) == 1 or all(a == b for a, b in trial):
            return make(random, fake)
        spaced = column.forms("{}", "{} |{} | {}|{}  ", 0.12)
        placeholder = column.rarely(None, [random.choice(_PLACEHOLDERS)], 0.25)
        missing = column.pick("||||||||||||{}|Unknown")
        source = random.choices(["{0}", "{1}\t{0}", "{0}\t{1}"], [14, 1, 1])[0]
        others: list[Sampler[str]] = [column.last_name, lambda: str(random.randint(1, 5000))]
        other = random.choice(others)
        outputs: dict[str, str] = {}

        def row() -> tuple[str, str]:
            text, output = job()
            cells = [cell and spaced().format(cell) for cell in text.split("\t")]
            if (blank := placeholder()) is not None:
                cells, output = [blank] * len(cells), missing.format(blank)
            text = "\t".join(cells)
            # Different fields can be written alike, and a person would read them alike too.
            return source.format(text, other()), outputs.setdefault(text, output)

        return row

    return make
