"""Runs the programs that were found on a task's own rows, within the task's time and memory."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from synthmill.search.core.budget import Budget, Reason, Spent
from synthmill.search.program.evaluate import Evaluator
from synthmill.search.program.expression import NO_OUTPUT, Expr, Row
from synthmill.search.program.fuel import OutOfFuel, size
from synthmill.search.program.language import Language

T = TypeVar("T")


class Disagreement(NamedTuple):
    """The rows, other than blank ones, on which another program is at odds with the chosen one."""

    differs: list[Row]  # It gives another output.
    fails: list[Row]  # It gives none.


class Outputs(dict[Row, Any]):
    """A program's value for each distinct row."""

    def layouts(self, layout: Callable[[Row, Any], Hashable], budget: Budget) -> Iterable[Hashable]:
        """A key for each row. Two rows have the same one if `layout` gives them the same."""
        return map(layout, in_time(self, budget), self.values())

    def compare(
        self, language: Language, programs: Sequence[Expr], budget: Budget
    ) -> Iterable[Disagreement]:
        runs = [(language.evaluator(program), Disagreement([], [])) for program in programs]
        # Row by row, so that what one program works out for a row is still cached for the next.
        for row, value in in_time(self.items(), budget) if runs else ():
            for run, found in () if language.is_blank(row) else runs:
                other = run(row)
                if other is NO_OUTPUT:
                    if value is not NO_OUTPUT and not language.meets(other, value):
                        found.fails.append(row)
                elif not language.meets(value, other):
                    found.differs.append(row)
        return [found for _, found in runs]


class Inputs(list[Row]):
    """A task's unlabelled rows. A subclass may run programs on them in a quicker way."""

    lists_outputs = True  # Whether the task's result has the output of each row.
    is_checked = True  # If false, the rows only help to choose a program, and get no doubts.

    def run(self, language: Language, program: Expr, budget: Budget) -> Outputs:
        """Raises as `outputs_for` does."""
        outputs, run = Outputs(), language.evaluator(program)

        def run_once(row: Row) -> Any:
            return outputs[row] if row in outputs else outputs.setdefault(row, run(row))

        outputs_for(run_once, self, budget)
        return outputs


def check_time(budget: Budget) -> None:
    """Raises Spent once the time for the task's rows is up."""
    if budget.seconds_left_for_rows <= 0:
        raise Spent(Reason.TIME)


def in_time(items: Iterable[T], budget: Budget) -> Iterator[T]:
    """The same items, with a check of the time before each."""
    for item in items:
        check_time(budget)
        yield item


def outputs_for(run: Evaluator, rows: Sequence[Row], budget: Budget) -> list[Any]:
    """Raises Spent if they take too long or are too large, and OutOfFuel with its row."""
    values: list[Any] = []
    room, is_extended = budget.output_bytes, False
    try:
        for row in in_time(rows, budget):
            value = run(row)
            if (room := room - size(value)) < 0 and not is_extended:
                # A task's own rows come on top of its memory, and so do outputs of their size.
                room, is_extended = room + sum(map(size, rows)), True
            if room < 0:
                raise Spent(Reason.MEMORY)
            values.append(value)
    except OutOfFuel as error:
        error.row = len(values)
        raise
    return values
