import pickle

import pytest

from synthmill.domains.functional.language import Functional
from synthmill.domains.functional.operators.types import parse
from synthmill.domains.functional.solver.constants import constants
from synthmill.domains.functional.solver.folds import Folds
from synthmill.domains.functional.solver.itemwise import Itemwise
from synthmill.domains.functional.solver.productions import Limits
from synthmill.domains.functional.solver.scope import Scope, Setting
from synthmill.search.core.budget import Budget
from synthmill.search.core.space import INFINITY, Problem
from synthmill.search.core.work import WorkCounter
from synthmill.search.deduction.spec import Spec
from synthmill.search.enumeration.enumerator import Enumerator
from synthmill.search.enumeration.scheduler import Unit, schedule, work_of_round
from synthmill.search.program.expression import Call, Const, Hole, Term
from synthmill.search.skeletons.sketch import filled
from synthmill.search.skeletons.solver import Family, OpenHole, Skeleton, SkeletonSolver


def counter():
    return WorkCounter(Budget(600, 4096))


def test_a_round_is_shared_by_weight_and_each_share_is_a_limit():
    own, seen = counter(), []
    for job, share in schedule([Unit("a", 3), Unit("b", 1)], 400, own):
        own.spend(200)
        seen.append((job, share, own.is_over))
    assert seen == [("a", 300, False), ("b", 100, True)]
    assert not own.is_over
    assert [*schedule([Unit("a", 1)], 400, own, least_total=4)] == [("a", 100)]
    assert work_of_round(3) == 8 * work_of_round(0) < work_of_round(5000) < float("inf")


class Products(Family):
    """`?? * ??` for a number. A first factor that doesn't divide it is refuted."""

    def __init__(self, number):
        self.number, self.checked = number, 0

    def propose(self, work):
        yield Unit(Skeleton(expr=Call("times", (Hole(0), Hole(1))), open_holes=2), 1)

    def open_hole(self, skeleton, work, room):
        if skeleton.terms and self.number % skeleton.terms[0][1].value:
            return None
        return OpenHole(Hole(len(skeleton.terms)), (Term(Const(n), n, ()) for n in range(2, 50)))

    def check(self, skeleton):
        self.checked += 1
        expr = filled(skeleton.expr, dict(skeleton.terms))
        is_right = expr.args[0].value * expr.args[1].value == self.number
        return Term(expr, skeleton.cost, ()) if is_right else None


def factors(number, work, ceiling=INFINITY):
    family = Products(number)
    solver = SkeletonSolver([family], counter(), lambda: ceiling)
    found = [tuple(arg.value for arg in term.expr.args) for term in solver.solve(work)]
    return found, solver.was_cut, family.checked


def test_a_refuted_skeleton_is_not_filled():
    assert factors(35, 1e6) == ([(5, 7), (7, 5)], False, 3 * 48)


def test_nothing_at_the_ceiling_is_checked():
    assert factors(12, 1e6, ceiling=8) == ([(3, 4), (4, 3)], False, 4 + 3 + 2)


def test_a_round_with_too_little_work_says_that_it_was_cut():
    assert factors(43 * 47, 1000) == ([], True, 0)
    assert factors(43 * 47, 1e6)[:2] == ([(43, 47), (47, 43)], False)


def hypotheses_solver(signature, pairs, bank_work):
    *inputs, output = types = parse(signature)
    own = counter()
    problem = Problem(tuple((x,) for x, _ in pairs), tuple(y for _, y in pairs), own.budget)
    setting = Setting(constants(problem), Limits(64, 1 << 24), True, (Itemwise, Folds))
    scope = Scope(setting, tuple(inputs), (), output, problem.rows)
    enumerator = Enumerator(Functional(types), scope.grammar(), problem, own)
    while own.work < bank_work:
        enumerator.grow()
    spec, round_ = Spec.exactly(str(output), problem.outputs), enumerator.round_()
    return SkeletonSolver([each(scope, round_, spec) for each in setting.families], own, lambda: 16)


@pytest.mark.parametrize(
    ("signature", "pairs", "row", "output"),
    [
        ("integer list -> integer list", [((9, 1, 4), (2, 17)), ((7, 3), (10,))], (0, 5), (26,)),
        (
            "integer list -> integer",
            [((), 0), ((3,), 3), ((3, 1), 31), ((3, 1, 4), 314), ((3, 1, 4, 8), 3148)],
            (2, 7),
            27,
        ),
    ],
    ids=["map", "fold"],
)
def test_a_unit_is_small_data_that_another_solver_can_run(signature, pairs, row, output):
    messages = list(map(pickle.dumps, hypotheses_solver(signature, pairs, 20_000).units(1e6)))
    assert max(map(len, messages)) < 1500
    other = hypotheses_solver(signature, pairs, 2000)
    units = map(pickle.loads, messages)
    program = next(term for unit in units for term in other.fill(*unit.job, 100_000))
    assert Functional().evaluator(program.expr)((row,)) == output
