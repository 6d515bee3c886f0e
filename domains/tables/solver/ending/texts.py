"""Asks the text domain for a program that gives a wanted column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import as_text
from synthmill.domains.tables.solver.goal import Goal
from synthmill.domains.tables.solver.holes.derived import Derived
from synthmill.domains.tables.solver.states import State
from synthmill.domains.tables.wanted import Mask, rows_in
from synthmill.domains.text import DOMAIN, TEXT
from synthmill.domains.text.lowering.kinds import kinds_of
from synthmill.domains.text.saved import restore
from synthmill.search.core.solver import Run
from synthmill.search.core.task import Settings, Task
from synthmill.search.pipeline.settings import resolve
from synthmill.search.pipeline.solve import solve
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.expression import inputs_of, with_inputs
from synthmill.search.program.language import Example
from synthmill.search.program.program import Origin

_MOST_COLUMNS, _MOST_EXAMPLES, _MOST_ROWS = 20, 50, 300
_WORK_OF_A_SEARCH = 50_000
_COST_OF_A_BIT = 10  # In the text language's costs.
_Rows = tuple[tuple[str, ...], ...]


def formulas(state: State, j: int, masks: Sequence[Mask]) -> Iterator[Derived]:
    """The examples are the wanted rows that the other columns place, or else the first rows."""
    wanted, frame = state.goal.wanted, state.frame
    pairs = [(i, next(rows_in(mask))) for i, mask in enumerate(masks) if mask.bit_count() == 1]
    if not pairs and (frame.height == wanted.height or wanted.is_partial):
        pairs = [(i, row) for row, i in enumerate(wanted.order) if masks[i] >> row & 1]
    if 2 * len(pairs) < len(masks):
        return
    names = sorted(frame.columns, key=lambda name: frame[name].cost)[:_MOST_COLUMNS]
    names = [name for name in names if not 0 < frame[name].cost < 1 and frame[name].cost < 4]
    rows = [tuple(as_text(cell) or "" for cell in row) for row in frame.rows(names)]
    shown = tuple((*rows[row], wanted.texts[j][i]) for i, row in pairs[:_MOST_EXAMPLES])
    if shown not in state.goal.formulas:
        state.goal.counter.spend(_WORK_OF_A_SEARCH)
        state.goal.formulas[shown] = _search(state.goal, names, shown, tuple(rows[:_MOST_ROWS]))
    if found := state.goal.formulas[shown]:
        bits, program, used = found
        is_number = wanted.is_numeric[j] and all(
            text == as_text(cell)
            for text, cell in zip(wanted.texts[j], wanted.columns[j], strict=True)
            if text
        )
        yield bits, "text", s.Formula(program, tuple(names[place] for place in used), is_number)


def _search(
    goal: Goal, names: list[str], shown: _Rows, rows: _Rows
) -> tuple[float, dict[str, object], list[int]] | None:
    """The program's bits, its saved form, and the places of the columns that it reads."""
    if goal.run.budget.work_left <= 0 or not names:
        return None
    examples = [Example(row[:-1], row[-1]) for row in shown]
    asked = Settings(memory=goal.run.settings.memory, policy="none", ranker="written")
    run = Run(resolve(asked, DOMAIN), goal.run.budget, ranker=TEXT.ranker)
    try:
        result = solve(Task(examples=examples, inputs=list(rows), columns=names), DOMAIN, run)
    except InvalidTask:
        return None
    # A message on a solved task says that the program is unconvincing.
    if result.status != "solved" or result.message:
        return None
    program = restore(TEXT, result.programs[0].program)
    used = inputs_of(program.body) or [0]
    columns = tuple(program.columns[place] for place in used)
    program = replace(program, columns=columns, body=with_inputs(program.body, used))
    kinds = kinds_of(program, {tuple(row[place] for place in used): None for row in rows})
    program = replace(program, origin=Origin(kinds=kinds))
    return program.cost / _COST_OF_A_BIT, program.to_json(), used
