"""Dreams: tasks that are made by sampling programs and running them (Ellis et al. 2021)."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from math import ceil, inf
from random import Random
from typing import Any, NamedTuple

from synthmill.models.library.features import ROWS, Encoder, Features, read
from synthmill.models.library.sampling import Abandoned, Pcfg, Sample, Sampler
from synthmill.models.library.weights import uses
from synthmill.search.core.budget import Budget
from synthmill.search.core.space import Problem
from synthmill.search.enumeration.grammar import Grammar
from synthmill.search.enumeration.language import Enumerated
from synthmill.search.library.functions import Function
from synthmill.search.library.grammar import symbols, with_functions
from synthmill.search.pipeline.examples import ExampleInstance
from synthmill.search.pipeline.probes import first_examples
from synthmill.search.program.expression import NO_OUTPUT, Expr, Row

Tasks = Sequence[tuple[ExampleInstance, Sequence[Expr]]]  # Each with any programs that solve it.

MOST_TASKS = 500
_ROWS_A_TASK = 20
_DREAMS_ON_ROWS = 25  # So many dreams share their inputs, and the work of encoding those.
_INVENTED = 0.2  # The share of dreams that may have invented rows, if the tasks have many rows.
_WORK_A_DREAM = 600  # The most calls of operators, on average. Half are for sampling.
_TRIES_A_DREAM = 8
_SIZES = range(2, 11)  # In symbols.
_PLAIN = 0.25  # The share of samples from the plain grammar. The others are from the library.


class Dream(NamedTuple):
    """What the network learns from. A solved task makes one too."""

    features: Features
    used: Sequence[str]  # The symbols of its program, each as often as it occurs.
    offered: Sequence[str]  # The symbols of its grammar.


def dreams(
    tasks: Tasks, functions: Sequence[Function], weights: Mapping[str, float], seed: int, count: int
) -> list[Dream]:
    """The solved tasks, and about `count` dreams, or fewer if they take much work."""
    random, names = Random(seed), {function.name for function in functions}
    tasks = sorted(random.sample(tasks, len(tasks)), key=lambda task: not task[1])[:MOST_TASKS]
    found = []
    alike: dict[Hashable, tuple[Enumerated, Grammar, list[ExampleInstance]]] = {}
    for task, programs in tasks:
        language, problem = task.language, _first_problem(task)
        assert isinstance(language, Enumerated)
        if not (
            problem.inputs and problem.inputs[0] and (grammar := language.grammar(problem)).leaves
        ):
            continue
        alike.setdefault(_identity(grammar), (language, grammar, []))[2].append(task)
        if programs:
            grammar = with_functions(language, grammar, functions)
            features = Encoder(language, grammar, problem.inputs).encode(problem.outputs)
            used = uses(language, programs, functions)
            found.append(Dream(features, used, symbols(language, grammar)))
    for language, grammar, group in alike.values():
        rows = list(dict.fromkeys(row for task in group for row in _small_rows(task)))
        if len(rows) > 1:
            own = random.sample(rows, min(len(rows), ROWS + 1))
            sampler = Sampler(language, grammar, functions, own, random)
            share = ceil(count * len(group) / len(tasks))
            plain = sampler.pcfg(lambda name: name not in names)
            learned = sampler.pcfg(lambda name: weights.get(name, 0) + 1)
            samples = _samples(sampler, plain, learned, share, random)
            found += _run(language, sampler, samples, rows, random)
    return found


def _first_problem(task: ExampleInstance) -> Problem:
    """The examples that a search starts from."""
    examples = task.dataset.examples
    first = first_examples(examples, task.language, task.options.first_examples)
    inputs, outputs = (examples[i].inputs for i in first), (examples[i].output for i in first)
    return Problem(tuple(inputs), tuple(outputs), Budget(inf, inf))


def _identity(grammar: Grammar) -> Hashable:
    productions = tuple((each.type, each.operator.name, each.args) for each in grammar.productions)
    return grammar.start, tuple((type, term.expr) for type, term in grammar.leaves), productions


def _small_rows(task: ExampleInstance) -> list[Row]:
    rows = [example.inputs for example in task.dataset.examples[:_ROWS_A_TASK]]
    rows += task.dataset.inputs[:_ROWS_A_TASK]
    return [row for row in rows if all(read(task.language, cell).is_whole for cell in row)]


def _samples(
    sampler: Sampler, plain: Pcfg, learned: Pcfg, count: int, random: Random
) -> list[Sample]:
    """Most programs do something trivial, so a behaviour is ever less likely to be taken again."""
    samples: list[Sample] = []
    times: dict[tuple[Any, ...], int] = Counter()
    for _ in range(count * _TRIES_A_DREAM):
        if len(samples) == count or sampler.work > count * _WORK_A_DREAM / 2:
            break
        with suppress(Abandoned):
            sample = sampler.sample(
                plain if random.random() < _PLAIN else learned, random.choice(_SIZES)
            )
            times[sample.values] += 1
            if len(set(sample.values)) > 1 and random.random() ** 2 * times[sample.values] < 1:
                samples.append(sample)
    return list(map(sampler.shortest, samples))


def _run(
    language: Enumerated, sampler: Sampler, samples: list[Sample], rows: list[Row], random: Random
) -> Iterator[Dream]:
    """Runs each program on a few rows, and drops it if an output is missing or all are the same."""
    offered = symbols(language, sampler.grammar)
    most_work = sampler.work + len(samples) * _WORK_A_DREAM / 2
    for number, sample in enumerate(samples):
        if number % _DREAMS_ON_ROWS == 0:
            own = random.sample(rows, min(len(rows), ROWS))
            if random.random() < _INVENTED or len(rows) < 10 * ROWS:
                own = random.sample(own + language.invent_rows(own), len(own))
            encoder = Encoder(language, sampler.grammar, own)
        with suppress(Abandoned):
            outputs = sampler.values(sample.run, encoder.rows)
            if NO_OUTPUT not in outputs and len(set(outputs)) > 1:
                yield Dream(encoder.encode(outputs), sample.used, offered)
        if sampler.work > most_work:
            return
