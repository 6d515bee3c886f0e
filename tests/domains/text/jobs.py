"""Runs a job as a user would: the first rows are examples, and all of them are inputs."""

from synthmill import solve_task
from tests.helpers import task


def fill(rows, shown=1, accept=True, **fields):
    """`rows` maps each input, or tuple of inputs, to its output."""
    inputs = [list(row) if isinstance(row, tuple) else [row] for row in rows]
    return solve_task(
        task(*list(rows.items())[:shown], inputs=inputs, timeout=60, accept=accept, **fields)
    )


def filled(rows, shown=1):
    result = fill(rows, shown)
    assert result["status"] == "solved", result["message"]
    return dict(zip(rows, result["outputs"], strict=True))
