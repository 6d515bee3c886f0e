"""The beam, with made-up scores in place of a network."""

from hashlib import blake2b
from itertools import product
from typing import Literal

import msgspec
import numpy as np
import pytest

import synthmill
from synthmill.search.core.networks import generator_model
from synthmill.search.core.solver import Run
from synthmill.search.core.task import Settings
from synthmill.search.decoding.beam import beam_search
from synthmill.search.decoding.encoding import FEATURE_VALUES, encode, items, row_items
from synthmill.search.decoding.pieces import concatenation
from synthmill.search.decoding.vocabulary import HISTORY, Vocabulary, contexts, token_names
from synthmill.search.pipeline.settings import resolve
from tests.domains.custom.making import language, own_registry  # noqa: F401
from tests.helpers import problem, task


def both(start: list[int], end: list[int]) -> list[int]:
    return start + end


def swapped(start: list[int], end: list[int]) -> list[int]:
    return end + start


def take(numbers: list[int], count: Literal[1, 2, 3]) -> list[int]:
    return numbers[:count]


def reverse(numbers: list[int]) -> list[int]:
    return numbers[::-1]


def ordered(numbers: list[int]) -> list[int]:
    return sorted(numbers)


def odd(numbers: list[int]) -> list[int]:
    return [n for n in numbers if n % 2]


def grammar_of(own):
    typed = own.for_task(msgspec.convert(task(([1], [1])), synthmill.Task))
    return typed.grammar(problem([[(1,)]], [(1,)]))


def vocabulary_of(own):
    return Vocabulary(list(token_names(grammar := grammar_of(own))), grammar)


class Fixed:
    """A generator that likes leaves, and doesn't look at the examples."""

    def __init__(self, own, **liked):
        named = token_names(grammar_of(own))
        self.tokens = [*named, "a token of an older version of the language"]
        logits = [
            liked.get(name.split("(")[0], 0) - len(getattr(rule, "args", ()))
            for name, rule in named.items()
        ]
        self._logits = np.array([*logits, 9], np.float32)

    def beam(self, examples, syntax, width, spend):
        def scores(told):
            spend(len(told))
            return np.tile(self._logits, (len(told), 1))

        return beam_search(scores, syntax, width, spend)


def solve(own, pairs, liked=None, fields=None, **settings):
    asked = resolve(
        Settings(strategy="beam", timeout=120, **{"max_work": 400_000, **settings}), own.domain
    )
    run = Run.start(asked, policy=Fixed(own, **liked or {}))
    job = msgspec.convert(task(*pairs, **fields or {}), synthmill.Task)
    return own.domain.load(job).solve(own.domain.solvers["beam"], run)


def test_a_wide_beam_gives_the_likeliest_programs_in_order():
    vocabulary = vocabulary_of(language(both, take, reverse))
    syntax, count = vocabulary.syntax, len(vocabulary.rules)
    table = np.random.default_rng(0).normal(size=(HISTORY + 2, count + 20, count)) / 3

    def scores(told):
        return table[np.arange(HISTORY + 2), told].sum(1).astype(np.float32) - syntax.arities

    def programs(tokens, slots, chance):
        if not slots:
            yield tokens, chance
        elif chance > 1e-4 and len(tokens) < 24:
            history = np.array([[count] * HISTORY + list(tokens)])[:, -HISTORY:]
            odds = np.exp(scores(contexts(syntax, history, slots[-1:]))[0])
            odds *= syntax.allowed[slots[-1]]
            for token in np.flatnonzero(odds):
                opened = slots[:-1] + list(syntax.slots[token, : syntax.arities[token]])
                yield from programs((*tokens, token), opened, chance * odds[token] / odds.sum())

    expected = sorted(programs((), [0], 1.0), key=lambda each: -each[1])[:15]
    found = beam_search(scores, syntax, 2000, lambda _: None)
    assert [tokens for tokens, _ in found[:15]] == [tokens for tokens, _ in expected]
    assert [p for _, p in found[:15]] == pytest.approx([p for _, p in expected], rel=1e-4)
    assert len(beam_search(scores, syntax, 7, lambda _: None)) <= 7
    own = language(both, take, reverse)
    for tokens, _ in found[:200]:
        expr = vocabulary.read(tokens)
        assert vocabulary.is_typed(tokens)
        assert tuple(token for token, _ in vocabulary.write(expr)) == tokens
        assert vocabulary.value(tokens, [(3, 1, 2)]) == own.evaluator(expr)([(3, 1, 2)])


@pytest.mark.parametrize("outputs", [[(1, 2), ()], [(1,), (2,)]])
def test_only_an_operator_that_concatenates_is_taken_for_one(outputs):
    assert concatenation(grammar_of(language(swapped, both)), outputs).operator.name == "both"
    assert concatenation(grammar_of(language(swapped, take)), outputs) is None


ROWS = [4, 9, 2, 7], [8, 1, 6, 3, 5], [6, 2, 11, 10]
LONG = [(x, odd(x) + sorted(x)[:2] + x[::-1] + x[:1] + sorted(x)[::-1] + x[:3]) for x in ROWS]


def test_a_long_program_is_found_piece_by_piece_and_not_without_running_the_pieces():
    own = language(both, take, reverse, ordered, odd)
    result = solve(own, LONG, stop="first")
    assert (result.status, result.programs[0].text.count("both")) == ("solved", 5)
    assert solve(own, LONG, stop="first", disable=("execution",)).status == "timeout"


def test_a_language_with_no_concatenation_gets_whole_programs_with_or_without_masks():
    own, pairs = language(take, reverse, ordered, odd), [(x, sorted(x)[::-1][:2]) for x in ROWS]
    for disable in (), ("masks",):
        result = solve(own, pairs, disable=disable, max_work=None, stop="first")
        assert result.programs[0].text == "take(reverse(ordered(x)), 2)"


def test_the_likeliest_program_wins_and_the_others_differ_on_the_inputs():
    own, pairs = language(both, reverse, ordered), [([3, 2, 1], [1, 2, 3]), ([5, 4], [4, 5])]
    for liked in "reverse", "ordered":
        assert solve(own, pairs, {liked: 1}).programs[0].text == f"{liked}(x)"
    result = solve(own, pairs, fields={"inputs": [[[1, 3, 2]]]}, top_k=5)
    assert sorted(each.text for each in result.programs) == ["ordered(x)", "reverse(x)"]


def test_a_beam_that_has_written_every_program_stalls():
    def size(numbers: list[int]) -> Literal[1, 2]:
        return len(numbers)

    result = solve(language(size), [([1], [5])])
    assert (result.status, "ran out of terms" in result.message) == ("timeout", True)


@pytest.mark.parametrize(
    ("asked", "by_default", "expected"),
    [
        ({}, False, "enumerate none"),
        ({}, True, "beam generator"),
        ({"strategy": "beam"}, False, "beam generator"),
        ({"policy": "generator"}, False, "beam generator"),
        ({"strategy": "enumerate", "policy": "generator"}, True, "enumerate none"),
        ({"strategy": "beam", "policy": "none"}, True, "enumerate none"),
        ({"library": "own-1"}, True, "enumerate neural"),
        ({"library": "other-1"}, True, "beam generator"),
        ({"policy": "grammar"}, True, "enumerate grammar"),
        ({"strategy": "beam", "stop": "optimal"}, True, "enumerate none"),
    ],
)
def test_the_beam_and_its_generator_go_together(asked, by_default, expected):
    own = language(reverse)
    if by_default:
        own.use_generator("weights")
    resolved = resolve(Settings(**asked), own.domain)
    assert f"{resolved.strategy} {resolved.policy}" == expected
    assert resolve(resolved, own.domain) == resolved
    assert resolve(Settings(**asked), own.domain, has_sketch=True).strategy == "enumerate"


def test_a_users_own_strategy_may_be_named_beam():
    own = language(reverse)

    @own.strategy
    def beam(instance, run):
        yield synthmill.Call("reverse", (synthmill.Input(0),))

    assert synthmill.solve_task(task(([1, 2], [2, 1]), domain="own", strategy="beam"))["programs"]


VALUES = "", "Ab 12,ab", "é😀\0" * 40, [1, -70, 10**40, 2.5], [["a"], [], [True]], {"x": None}


def test_any_value_is_encoded_and_the_encoding_changes_only_with_its_fingerprint():
    """If this fails on purpose, raise the number in `generator_model`, and train again."""
    pairs = list(product(VALUES, repeat=2))
    encoded = encode(
        [[row_items([given]), row_items([wanted, given])] for given, wanted in pairs],
        [[items(wanted)] * 2 for _, wanted in pairs],
    )
    assert 0 <= encoded.features.min() <= encoded.features.max() < FEATURE_VALUES
    digest = blake2b(repr([each.tolist() for each in encoded]).encode(), digest_size=8).hexdigest()
    assert (digest, generator_model("own").fingerprint) == ("b327e46b698361cb", "b84f5cafc27cebc7")
