"""Generated text tasks, with the right output for every row."""

from functools import cache
from random import Random
from typing import NamedTuple

from faker import Faker

from synthmill.domains.text.shapes import shape
from synthmill.models.text.jobs import compounds, dates, fields, numbers, words
from synthmill.models.text.jobs.job import JobMaker
from synthmill.models.text.messy import RESHAPING
from synthmill.search.core.task import Settings, Task
from synthmill.search.program.expression import Row
from synthmill.search.program.language import Example

# The timeout is short because the few tasks that take longer would take most of the time.
SETTINGS = Settings(timeout=1, strategy="astar", stop="optimal")

_LOCALES = {"en_US": 10, "en_GB": 2, "en_IN": 1, "ja_JP": 0.3, "ru_RU": 0.5} | dict.fromkeys(
    ["de_DE", "fr_FR", "es_MX", "pt_BR", "it_IT", "nl_NL", "pl_PL", "tr_TR"], 0.8
)
JOBS: dict[JobMaker, int] = {
    fields.rearranging: 40,
    dates.dating: 18,
    dates.rounding: 12,
    numbers.numbering: 20,
    numbers.padding: 3,
    words.grouping: 1,
    words.listing: 6,
    words.tidying: 6,
    words.editing: 6,
    words.naming: 2,
    words.correcting: 2,
    words.choosing: 6,
    compounds.pairing: 12,
    compounds.repeating: 6,
}
_ROWS = [4, 5, 5, 6, 8, 8, 10, 12, 20, 40]
_MESSY_JOBS = RESHAPING | {numbers.extracting: 6, numbers.ranging: 5}
_MESSY_ROWS = [12, 30, 60, 100]
_JUNK = ["", "", "N/A", "unknown", "-"]


class Generated(NamedTuple):
    rows: list[Example]
    shown: int  # This many of the first rows are the examples.

    @property
    def task(self) -> Task:
        return Task(examples=self.rows[: self.shown], inputs=[row.inputs for row in self.rows])


def generate(seed: int) -> Generated:
    random = Random(seed)
    maker, rows = draw(random, seed, JOBS, _ROWS)
    # No one asks for a job that changes nothing.
    if all(row.inputs == (row.output,) for row in rows):
        return generate(random.getrandbits(32))
    # A column that is being tidied often starts with a row that needs no change.
    if random.random() < 0.3:
        rows.sort(key=lambda row: row.inputs != (row.output,))
        rows[1:] = random.sample(rows[1:], len(rows) - 1)
    if maker in (dates.dating, dates.rounding, numbers.numbering) and random.random() < 0.15:
        width = len(rows[0].inputs)
        rows.insert(random.randint(1, len(rows)), Example((random.choice(_JUNK),) * width, ""))
    # People give more examples for a job that has several cases.
    weights = [1, 3, 3, 2, 1] if maker is words.choosing else [62, 30, 5, 2, 1]
    shown = random.choices(range(1, 6), weights)[0]
    return Generated(rows, max(1, min(shown, len(rows) - 1)))


def generate_messy(seed: int) -> Generated:
    """A job on a longer column like those of real exports, where a few rows are unusual."""
    random = Random(seed)
    _, rows = draw(random, seed, _MESSY_JOBS, _MESSY_ROWS)
    shown = max(1, min(random.choices(range(1, 5), [10, 6, 3, 1])[0], len(rows) - 1))
    # A user who answers questions gives examples of unusual rows, and others type the first few.
    for place in range(1, shown) if random.random() < 0.5 else ():
        known = [[*map(shape, row.inputs)] for row in rows[:place]]
        unusual = (i for i, row in enumerate(rows) if [*map(shape, row.inputs)] not in known)
        rows.insert(place, rows.pop(next(unusual, place)))
    return Generated(rows, shown)


def draw(
    random: Random, seed: int, jobs: dict[JobMaker, int], counts: list[int]
) -> tuple[JobMaker, list[Example]]:
    """One of the jobs, and its distinct rows."""
    fake = _faker(random.choices(list(_LOCALES), list(_LOCALES.values()))[0])
    fake.seed_instance(seed)
    maker = random.choices(list(jobs), list(jobs.values()))[0]
    job, count = maker(random, fake), random.choice(counts)
    made = (job() for _ in range(count))
    outputs: dict[Row, str] = {tuple(cells.split("\t")): output for cells, output in made}
    width = max(map(len, outputs))
    return maker, [Example(row + ("",) * (width - len(row)), out) for row, out in outputs.items()]


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale, use_weighting=False)
