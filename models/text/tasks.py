"""Generated text tasks, with the right output for every row."""

import json
import lzma
from functools import cache
from pathlib import Path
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
    return _with_examples(random, draw(random, seed, _MESSY_JOBS, _MESSY_ROWS)[1])


def generate_written(seed: int) -> Generated:
    """Some rows of a job that a language model wrote."""
    random = Random(seed)
    return _with_examples(random, draw_written(random)[: random.choice(_MESSY_ROWS)])


def _with_examples(random: Random, rows: list[Example]) -> Generated:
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


def draw_written(random: Random) -> list[Example]:
    """The rows of a written job. Some keep their order, in which the first may be much alike."""
    rows = random.choice(_written_jobs())
    return random.sample(rows, len(rows)) if random.random() < 0.6 else [*rows]


@cache
def _written_jobs() -> list[list[Example]]:
    """A language model wrote these jobs and their outputs, in imitation of real columns."""
    with lzma.open(Path(__file__).with_name("written_jobs.jsonl.xz")) as lines:
        jobs = [json.loads(line)["rows"] for line in lines]
    return [[Example(tuple(inputs), output) for *inputs, output in rows] for rows in jobs]


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale, use_weighting=False)
