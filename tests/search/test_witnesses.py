"""Every built-in witness function keeps its promises, and the check notices one that doesn't."""

from decimal import Decimal
from functools import partial
from itertools import product
from operator import add
from random import Random

import pytest

from synthmill.domains.functional.operators import values
from synthmill.domains.functional.operators.evaluation import PRIMITIVES
from synthmill.domains.functional.operators.types import parse
from synthmill.domains.functional.operators.witnesses import WITNESSES
from synthmill.domains.functional.solver.productions import Limits, instances, productions
from synthmill.domains.intlists.sketches import ListSketcher
from synthmill.domains.sygus.operators import bit_vectors, theories
from synthmill.domains.sygus.operators.sorts import BOOL, INT, STRING, bit_vector
from synthmill.domains.sygus.operators.witnesses import witnesses
from synthmill.domains.text.sketches.proposals import ARITHMETIC
from synthmill.domains.text.sketches.sketcher import TextSketcher
from synthmill.search.deduction import combinators
from synthmill.search.deduction import witnesses as standard
from synthmill.search.deduction.chains import witness_faults
from synthmill.search.deduction.spec import ANYTHING, UNKNOWN
from synthmill.search.program.expression import NO_OUTPUT, Call, Hole
from synthmill.search.program.witness import Witness, chain
from synthmill.search.skeletons.constraints import guesses_of, of_argument
from tests.domains.functional.programs import TYPES, value
from tests.domains.functional.test_deductions import AnyLambda
from tests.domains.sygus.symbols import edges, function
from tests.helpers import LANGUAGES

SAMPLES = 150


def drawn(random, draws, count=SAMPLES):
    return [tuple(draw(random) for draw in draws) for _ in range(count)]


def one_of(options):
    return lambda random: random.choice(options)


def check(chains, run, samples):
    """Also with some arguments hidden, as a sketch has them. Returns whether there was a chain."""
    for own in chains:
        assert list(witness_faults(own, run, samples))[:3] == []
    random = Random(0)
    for args in samples if chains else ():
        position, output = random.randrange(len(args)), run(*args)
        shown = [
            UNKNOWN if n == position or random.random() < 0.4 else a for n, a in enumerate(args)
        ]
        if output is not NO_OUTPUT and not callable(args[position]):
            found = of_argument(chains, output, shown, position)
            is_kept = found.__contains__ if isinstance(found, list) else found.accepts
            assert is_kept(args[position]), (args, shown)
    return bool(chains)


def functional_value(type, random):
    return values.from_json(value(random, type))


def test_the_functional_operators():
    random, checked = Random(0), set()
    for name, each in PRIMITIVES.items():
        for bindings in instances(each, TYPES)[:8] if each.witnesses else ():
            if name == "sort" and "tree" in str(bindings["a"]):
                continue
            draws = [partial(functional_value, type.bound(bindings)) for type in each.args]
            if each.step:
                draws.insert(0, partial(AnyLambda, type=parse(each.step)[-1].bound(bindings)))
            run = partial(eagerly, each.function) if each.is_lazy else each.function
            check(each.witnesses, run, drawn(random, draws))
            checked.add(name)
    assert checked == set(WITNESSES)


def eagerly(lazy, *args):
    return lazy(*(lambda arg=arg: arg for arg in args))


def test_the_functional_operators_that_are_lifted_over_lists():
    random, checked, by_name = Random(0), set(), {str(type): type for type in TYPES}
    for each in productions(tuple(sorted(TYPES)), None, Limits(1000, 2**60), True):
        if chains := each.operator.witnesses:
            draws = [partial(functional_value, by_name[arg]) for arg in each.args]
            check(chains, each.value, drawn(random, draws, 50))
            checked.add(each.operator.name)
    assert {"add", "divide", "concat", "take", "node", "map", "scan", "zip_with"} <= checked


SYGUS_VALUES = {
    BOOL: [False, True],
    INT: range(-2, 6),
    STRING: ["", "a", "b", "aa", "ab", "ba", "aab", "abab", "7", "12", "07"],
    **{bit_vector(width): edges(width) for width in (4, 65)},
}


def test_the_sygus_operators():
    random, checked = Random(0), set()
    signatures = [sorts for arity in (1, 2, 3) for sorts in product(SYGUS_VALUES, repeat=arity)]
    for theory in theories, bit_vectors:
        for name, sorts in product(sorted(theory.NAMES), signatures):
            meaning = theory.meaning(name, [], sorts)
            if meaning and (chains := witnesses(name, len(sorts), meaning.sort.width)):
                run, _ = function(name, sorts)
                samples = drawn(random, [one_of(SYGUS_VALUES[sort]) for sort in sorts], 600)
                check(chains, lambda *args, run=run: run(args), samples)
                checked.add((name, len(sorts)))
    assert {("-", 1), ("-", 3), ("str.++", 3), ("str.replace", 3), ("bvxor", 3)} <= checked
    assert len(checked) == 27


class RandomFunction(dict):
    def __init__(self, draw, random):
        self.draw, self.random = draw, random

    def __call__(self, *args):
        return self.setdefault(args, self.draw(self.random))


def check_sketcher(sketcher, arguments):
    """`arguments` has, for each operator with witness functions, ways to draw its arguments."""
    random, operators = Random(0), sketcher.language.operators
    for name, operator in operators.items():
        ways = arguments.get(name, [])
        assert bool(ways) == bool(sketcher.witnesses(Call(name, (Hole(0), Hole(1))))), name
        for draws in ways:
            chains = sketcher.witnesses(Call(name, (Hole(0),) * len(draws)))
            samples = [map(sketcher.hashable, args) for args in drawn(random, draws)]
            run = lambda *args, f=operator.function: sketcher.hashable(f(*args))  # noqa: E731
            check(chains, run, list(map(tuple, samples)))


def test_the_operators_on_integer_lists():
    number = one_of(range(-3, 5))
    mapping, test = partial(RandomFunction, number), partial(RandomFunction, one_of([False, True]))

    def items(random):
        return [number(random) for _ in range(random.randrange(5))]

    arguments = {
        **dict.fromkeys(["add", "subtract", "multiply"], ((number, number),)),
        **dict.fromkeys(["reverse", "sort"], ((items,),)),
        **dict.fromkeys(["map", "scan"], ((mapping, items),)),
        **dict.fromkeys(["filter", "count"], ((test, items),)),
        "zip_with": [(mapping, items, items)],
    }
    check_sketcher(ListSketcher(LANGUAGES["intlists"]), arguments)


def test_the_text_operators():
    language = LANGUAGES["text"]
    text = one_of(["", "a", "a b", " É1-22 ", "b-a-", "7", "long " * 9])
    number, body = (
        one_of([Decimal(n) for n in ("0", "-2.5", "1234")]),
        partial(RandomFunction, text),
    )
    date = language.operators["read_date"].function("3/4/2020", "dmy", "en", 1)
    tidying = "lower upper title sentence headline trim squeeze unaccent strip_marks"
    arguments = {
        **dict.fromkeys(tidying.split(), ((text,),)),
        **dict.fromkeys(ARITHMETIC, ((number, one_of(["2.54", "10"])),)),
        "concat": [(text,) * count for count in (2, 3, 5)],
        "format_number": [(number, one_of(["0.00", "#,##0"]))],
        "format_date": [(one_of([date]), one_of(["{Mon} {D}", "{YYYY}"]), one_of(["en"]))],
        "join": [(lambda r: tuple(r.choices("abc", k=r.randrange(4))), one_of(["", "-"]), body)],
        "rewrite": [(text, one_of([language.operators["digits"].function()]), body)],
    }
    check_sketcher(TextSketcher(language), arguments)


PAIRS = list(product(range(-2, 3), repeat=2))


@pytest.mark.parametrize(
    ("last", "is_sound", "faults"),
    [
        (Witness(1, lambda out, a: [out - a]), True, set()),
        (Witness(1, lambda out, a: [ANYTHING]), True, set()),
        (Witness(1, lambda out, a: [out + a]), True, {"left out", "is listed"}),
        (Witness(1, lambda out, a: [out - a, 0]), True, {"is listed"}),
        (Witness(1, lambda out, a: [out - a, 0]), False, set()),
        (Witness(1, lambda out, a: [out - a] * bool(a)), True, {"left out"}),
        (Witness(1, lambda out, a: [out - a] * bool(a), is_complete=False), True, set()),
        (Witness(1, test=lambda out, a, b: b > 0), True, {"left out"}),
    ],
)
def test_a_broken_promise_is_found(last, is_sound, faults):
    found = " ".join(witness_faults(*chain(Witness(0), last, is_sound=is_sound), add, PAIRS))
    assert {fault for fault in ("left out", "is listed") if fault in found} == faults


def test_a_wrong_constraint_on_a_lambda_is_found():
    def backwards(f, items):
        return tuple(map(f, items))[::-1]

    assert list(witness_faults(combinators.MAP[0], backwards, [(abs, (-1, 1))])) == []
    assert len(list(witness_faults(combinators.MAP[0], backwards, [(abs, (-1, 2))]))) == 1


CONS = standard.constructor((0, 0), (1, slice(1, None)))


@pytest.mark.parametrize(
    ("chains", "output", "args", "position", "options"),
    [
        (standard.total(), 7, [UNKNOWN, 3], 0, [4]),
        (standard.total(modulus=16), 2, [3, UNKNOWN], 1, [15]),
        (standard.difference(3), 1, [10, UNKNOWN, 2], 1, [7]),
        (standard.PRODUCT, 7, [2, UNKNOWN], 1, []),
        (CONS, (1, 2), [UNKNOWN, UNKNOWN], 1, [(2,)]),
        (CONS, (1, 2), [5, UNKNOWN], 1, []),
        (standard.concatenation(), "ab", [UNKNOWN, UNKNOWN], 0, ["ab", "a", ""]),
        (standard.concatenation(), "ab", [UNKNOWN, UNKNOWN], 1, ["ab", "b", ""]),
        (standard.concatenation(), "ab", [UNKNOWN, "b"], 0, ["a"]),
        (standard.concatenation(3), "a-b-c", [UNKNOWN, "-", UNKNOWN], 2, ["b-c", "c"]),
    ],
)
def test_complete_witness_functions_list_an_argument(chains, output, args, position, options):
    assert of_argument(chains, output, args, position) == options


def test_an_incomplete_witness_function_refutes_nothing():
    chains = chain(
        Witness(0, lambda out: [1], is_complete=False), Witness(1, lambda out, a: [out - a])
    )
    for position, guess in (0, 1), (1, 4):
        constraint = of_argument(chains, 5, [UNKNOWN, UNKNOWN], position)
        assert (guesses_of(constraint), constraint.accepts(99)) == ((guess,), True)
    assert of_argument(chains, 5, [2, UNKNOWN], 1) == [3]


def test_too_many_pieces_are_tested_and_not_listed():
    constraint = of_argument(standard.concatenation(), "ab" * 400, [UNKNOWN, UNKNOWN], 0)
    assert [constraint.accepts(part) for part in ("aba", "ba")] == [True, False]
