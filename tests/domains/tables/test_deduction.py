"""Deduction may only refute a skeleton that no pipeline completes."""

from random import Random

import pytest

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import run_steps
from synthmill.domains.tables.operators.frame import Frame, TableError
from synthmill.domains.tables.operators.printing import show
from synthmill.domains.tables.solver import skeletons
from synthmill.domains.tables.solver.deduction import Deduction
from synthmill.domains.tables.solver.family import CHOICES
from synthmill.domains.tables.solver.goal import Goal
from synthmill.domains.tables.solver.polishing import pruned
from synthmill.domains.tables.solver.skeletons import Ending
from synthmill.domains.tables.solver.states import Choices, State
from synthmill.domains.tables.wanted import Wanted
from synthmill.search.core.solver import Run
from synthmill.search.core.task import Settings

KINDS = {
    "shop": ["North", "South", "East"],
    "code": ["a-1", "a-2", "b-1", "b-2"],
    "tags": ["x; y", "y", "z; x; y", None],
    "day": ["2024-01-05", "2024-02-11", "2023-02-11", "2023-12-30"],
    "paid": ["3/14/2024", "11/2/2023", "12/25/2023"],
    "price": ["$1,200.50", "$3.10", "$45.00"],
    "note": ["Total", 5, 17, None, None],
    "sold_2023": [0, 1, 2, 3, 40, None],
    "sold_2024": [1, 2, 5, 70],
    "rate_2023": [0.5, 1.25, 3.0],
    "rate_2024": [0.25, 1.25, None],
}


def random_tables(random):
    shared = random.sample(sorted(KINDS), random.randint(2, 6))
    others = random.choice([shared, ["shop", *random.sample(sorted(KINDS), 2)]])

    def rows(names):
        count = random.randint(3, 8)
        return [[random.choice(KINDS[name]) for name in names] for _ in range(count)]

    return {"a": (shared, rows(shared)), "b": (others, rows(others))}


def start(tables, names, rows, is_partial=False):
    frames = {name: Frame.of(*table) for name, table in tables.items()}
    wanted = Wanted(names, rows, False, is_partial)
    goal = Goal(frames, {}, wanted, ["North", 2], Run.start(Settings(timeout=600)))
    goal.sources.update({name: State.source(goal, name) for name in frames})
    return goal, goal.sources["a"]


def random_pipeline(random, tables):
    """Its operators, the choice for each, and the table that they give."""
    goal, state = start(tables, ["North", "South"], [[0, 0]])
    goal.joiners = [", "]
    operators, chosen = (), []
    for _ in range(random.randint(1, 4)):
        followers = list(skeletons.followers(operators))
        for operator in random.sample(followers, len(followers)):
            choices = Choices(CHOICES[operator](state)).draw(12)
            if choices and (child := state.child(choice := random.choice(choices))):
                operators, chosen, state = (*operators, operator), [*chosen, choice], child
                break
    return operators, chosen, state


def random_ending(random, state):
    frame, ending = state.frame, Ending()
    names = random.sample(list(frame.columns), min(len(frame.columns), random.randint(1, 4)))
    numbers = [name for name, column in frame.columns.items() if column.type != "text"]
    if numbers and random.random() < 0.3:
        name = random.choice(numbers)
        steps = {
            "compute": s.Compute("new", s.op("*", s.Col(name), s.Lit(1001))),
            "window": s.Window("new", "running_sum", name),
        }
        kind = random.choice(sorted(steps))
        frame = run_steps([steps[kind]], frame, state.goal.context)
        names, ending = [*names, "new"], Ending(kind)
    rows = frame.rows(names)
    if len(rows) > 1 and random.random() < 0.4:
        return rows[: random.randrange(1, len(rows))], ending._replace(rows="filter")
    return rows, ending


@pytest.mark.parametrize("seed", range(8))
def test_no_skeleton_that_a_pipeline_completes_is_refuted(seed):
    random, used = Random(seed), set()
    for _ in range(120):
        tables = random_tables(random)
        operators, chosen, last = random_pipeline(random, tables)
        try:
            rows, ending = random_ending(random, last)
        except TableError:
            continue
        is_partial = bool(ending.rows) and random.random() < 0.3
        ending = ending._replace(rows="") if is_partial else ending
        goal, state = start(tables, [f"out {n}" for n in range(len(rows[0]))], rows, is_partial)
        deduction = Deduction(goal)
        for place in range(len(operators) + 1):
            shown = show(s.Pipeline("a", pruned(s.Pipeline("a", last.steps)).steps))
            assert deduction.allows(state, operators[place:], ending), (
                f"{place} {operators} {ending} {shown[:600]} {rows[:5]}"
            )
            state = state.child(chosen[place]) if place < len(operators) else state
        used.update(operators)
    assert len(used) >= len(CHOICES) - 3


SALES = ["shop", "jan", "feb"], [["North", 3, 4], ["South", 5, 6], ["North", 1, 1]]


@pytest.mark.parametrize(
    ("rows", "refuted", "allowed"),
    [
        ([["North", "jan", 3], ["North", "feb", 4]] * 3, ("group",), ("unpivot",)),
        ([["North", 4], ["South", 5]], ("filter",), ("group",)),
        ([["North", 4], ["South", 5]], ("unpivot",), ("unpivot", "group")),
        ([["Nor"], ["Sou"]], ("filter", "fill"), ("split", "group")),
        ([["North"], ["North"], ["South"], ["South"]], ("pivot",), ("join",)),
    ],
)
def test_counts_and_values_refute_skeletons(rows, refuted, allowed):
    rows = [[*row[:-1], row[-1] + 100] if refuted == ("filter",) else row for row in rows]
    goal, state = start({"a": SALES}, [f"out {n}" for n in range(len(rows[0]))], rows)
    assert not Deduction(goal).allows(state, refuted, Ending())
    assert Deduction(goal).allows(state, allowed, Ending())
