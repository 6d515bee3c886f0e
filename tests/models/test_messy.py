"""The generated jobs on long, messy columns."""

import re
from random import Random

import pytest
from faker import Faker

from synthmill.models.text.messy import COMPUTED, EXCEPTIONS, RESHAPING
from synthmill.models.text.messy.column import Column
from synthmill.models.text.messy.templates import render

FAKE = Faker("en_US", use_weighting=False)
every_maker = pytest.mark.parametrize(
    "maker", [*RESHAPING, *COMPUTED, *EXCEPTIONS], ids=lambda m: m.__name__
)


def rows(maker, seed, count):
    FAKE.seed_instance(seed)
    job = maker(Random(seed), FAKE)
    return [job() for _ in range(count)]


@every_maker
def test_a_seed_gives_the_same_rows(maker):
    assert rows(maker, 1, 50) == rows(maker, 1, 50)


@every_maker
def test_a_job_is_a_function_of_rows_of_one_width(maker):
    for seed in range(15):
        made = rows(maker, seed, 100)
        assert len(set(made)) == len(dict(made))
        assert len({cells.count("\t") for cells, _ in made}) == 1
        assert not any(re.search(r"\t|<<|\{\w+[:}]", output) for _, output in made)


@every_maker
def test_jobs_differ_in_shape(maker):
    firsts = (repr(rows(maker, seed, 1)) for seed in range(20))
    assert len({re.sub(r"\d+", "0", re.sub(r"[a-z]+", "a", first)) for first in firsts}) >= 8


def test_some_columns_are_regular_and_the_others_have_a_few_rare_rows():
    samplers = [Column(Random(seed), FAKE).rarely(0, [1], chance=1) for seed in range(100)]
    counts = [sum(sampler() for _ in range(1000)) for sampler in samplers]
    assert 15 < counts.count(0) < 50
    assert 80 < max(counts) < 200


def test_an_optional_part_goes_with_its_field():
    template = "{last:upper}<<, {suffix}>>"
    assert render(template, {"last": "Ng", "suffix": "Jr."}) == "NG, Jr."
    assert render(template, {"last": "Ng", "suffix": ""}) == "NG"
