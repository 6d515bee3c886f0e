"""Refuses a step whose result would be too large, before it is built."""

from synthmill.domains.tables.operators.frame import TableError
from synthmill.domains.tables.operators.steps import Join
from synthmill.search.program.errors import excerpt

MOST_COLUMNS = 10_000


class TooLarge(TableError):
    pass


def check_size(step: Join | str, height: int, width: int, most_cells: float) -> None:
    if height * width <= most_cells and width <= MOST_COLUMNS:
        return
    size = f"would have {height:,} rows and {width:,} columns, which is too large"
    if isinstance(step, str):
        raise TooLarge(f"the {step} {size}")
    keys = " and ".join(map(excerpt, step.columns)) or "no key"
    raise TooLarge(
        f"the join with {excerpt(step.right.table)} on {keys} {size}: "
        "check that its keys don't repeat in both tables"
    )
