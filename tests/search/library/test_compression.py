"""The abstraction step finds what programs share, and nothing else."""

from random import Random

import pytest

from bench.abstraction import Sampler, corpus, is_recovered, load_lisp
from synthmill.search.library.compression import compress
from synthmill.search.library.functions import Function, flattened, inline, parameter
from synthmill.search.library.rewriting import rewrite
from synthmill.search.library.showing import show
from synthmill.search.program.expression import Call, Const, Input, Lambda, Var, walk, with_leaves
from tests.domains.custom.making import own_registry  # noqa: F401
from tests.search.library.test_rewriting import call, normal

X, N, ZERO, ONE = Input(0), Input(1), Const(0), Const(1)
FILTER = "f1(x, p) = fold(x, empty, (a, b) -> if(p(a), cons(a, b), b))"


@pytest.fixture
def lisp():
    return load_lisp()


def filtered(test, items=X, names=("a", "r")):
    item, rest = map(Var, names)
    step = call("if", test(item), call("cons", item, rest), rest)
    return call("fold", items, call("empty"), Lambda(names, step))


FILTERS = [
    filtered(lambda a: call("is_greater", a, ONE)),
    filtered(lambda a: call("is_prime", a), call("cdr", X), ("r", "a")),
    filtered(lambda a: call("is_equal", ZERO, call("mod", a, N)), names=("p", "q")),
    call("length", filtered(lambda a: call("is_square", a))),
    call("car", filtered(lambda a: call("is_greater", N, a), call("range", N))),
]


def among_others(lisp, programs, count=15):
    sampler = Sampler(lisp, Random(0))
    return [*([each] for each in programs), *([sampler.program()[0]] for _ in range(count))]


def shown(lisp, functions):
    return [show(lisp, function) for function in functions]


def test_it_learns_filter_from_five_uses_of_fold(lisp):
    assert shown(lisp, compress(lisp, among_others(lisp, FILTERS))) == [FILTER]


@pytest.mark.parametrize(
    "function",
    [
        Function("f1", (), call("add", ONE, ONE)),
        Function("f1", (0,), call("multiply", parameter(0), parameter(0))),
    ],
    ids=["constant", "repeated parameter"],
)
def test_it_learns_a_function_of_one_call(lisp, function):
    random, numbers = Random(0), [N, call("car", X), call("length", X), call("mod", N, ONE)]

    def planted(leaf):
        use = call("f1", *random.sample(numbers, len(function.arities)))
        return inline(use, [function]) if leaf == N else leaf

    programs = [[with_leaves(expr, planted)] for (expr,) in among_others(lisp, [], 25)]
    assert compress(lisp, programs)[:1] == [function]


def test_it_recovers_planted_motifs_from_twenty_tasks(lisp):
    found, others = [], 0
    for seed in range(8):
        programs, motifs = corpus(lisp, 20, 4, seed)
        learned = compress(lisp, programs)
        own = [(any(each.arities), is_recovered(lisp, each, learned)) for each in motifs]
        found, others = found + own, others + len(learned) - sum(is_found for _, is_found in own)
        for (expr,) in programs:
            back = inline(rewrite(expr, learned, lisp), learned)
            assert normal(lisp, back) == normal(lisp, expr)
    for order in False, True:
        assert found.count((order, True)) >= max(2 * found.count((order, False)), 10)
    assert others < 8


def test_it_learns_little_from_random_programs(lisp):
    corpora = [corpus(lisp, 20, 0, seed) for seed in range(10)] + [corpus(lisp, 150, 0, 0)]
    learned = [function for each in corpora for function in compress(lisp, each.programs)]
    assert len(learned) < len(corpora)


def test_two_tasks_are_too_few_since_one_must_be_set_aside(lisp):
    twice = call("cons", FILTERS[3], FILTERS[2])
    assert compress(lisp, among_others(lisp, [twice] * 2)) == []
    assert compress(lisp, among_others(lisp, [twice] * 4))


def test_a_task_counts_once_by_its_best_program(lisp):
    assert compress(lisp, [FILTERS, *among_others(lisp, [])]) == []
    # Each task's first program has nothing in common with the others.
    sampler = Sampler(lisp, Random(1))
    unlike = [expr for expr, _ in (sampler.program() for _ in range(99)) if len([*walk(expr)]) > 14]
    tasks = [[one, other] for one, other in zip(unlike, FILTERS, strict=False)]
    assert shown(lisp, compress(lisp, tasks + among_others(lisp, []))) == [FILTER]


def test_a_later_round_builds_on_an_earlier_one_and_keeps_its_names(lisp):
    first = compress(lisp, among_others(lisp, FILTERS))
    tests = [lambda a, o=o: call(o, a) for o in ("is_prime", "is_square")]
    tests += [lambda a, o=o: call(o, a, N) for o in ("is_greater", "is_equal")]
    ends = [
        call("index", call("length", call("cdr", filtered(test, items))), X)
        for test, items in zip(tests, [X, call("cdr", X), call("range", N), X], strict=True)
    ]
    second = compress(lisp, among_others(lisp, FILTERS + ends), first)
    assert shown(lisp, second) == [FILTER, "f2(x, p, y) = index(length(cdr(f1(x, a -> p(a)))), y)"]
    assert compress(lisp, among_others(lisp, FILTERS + ends), second) == second
    # The first stays for the sake of the second, until that is of no use either.
    assert compress(lisp, among_others(lisp, ends), second) == second
    assert compress(lisp, among_others(lisp, []), second) == []


def test_a_new_name_is_no_old_one_and_no_operator(lisp):
    def f8(a: int) -> int:
        return a

    programs = among_others(lisp, FILTERS)
    lisp.operator(f8)
    unused = Function("f7", (0,), call("f8", call("f8", parameter(0))))
    assert [each.name for each in compress(lisp, programs, [unused])] == ["f9"]


def test_it_is_repeatable_and_passes_over_huge_programs_and_unsolved_tasks(lisp):
    programs = corpus(lisp, 40, 4, 0).programs
    learned = compress(lisp, programs, seed=3)
    assert learned == compress(lisp, programs, seed=3) != []
    assert all(type(part) is not Input for each in flattened(learned) for part in walk(each.body))
    deep = wide = N
    for _ in range(5000):
        deep = Call("subtract", (deep, ONE))
    for _ in range(60):
        wide = Call("add", (wide, wide))
    tasks = [[deep], [], [wide, FILTERS[0]], *among_others(lisp, FILTERS[1:])]
    assert shown(lisp, compress(lisp, tasks)) == [FILTER]
    assert compress(lisp, []) == compress(lisp, [[X]]) == []


def test_sums_that_match_in_very_many_orders_take_bounded_work(lisp):
    random = Random(0)

    def total(depth):
        if not depth:
            return Input(random.randrange(50))
        return call("add", total(depth - 1), total(depth - 1))

    programs = [total(6) for _ in range(4)]
    learned = compress(lisp, [[each] for each in programs])
    for expr in programs:
        assert normal(lisp, inline(rewrite(expr, learned, lisp), learned)) == normal(lisp, expr)
