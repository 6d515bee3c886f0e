"""Joins runs by task, and works out how each did against the first."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import polars as pl

from synthmill.services.experiments.results import CannotCompare, Measure, Notify
from synthmill.services.files.messages import counted

_KEY = ["task", "repeat"]
_LEAST = 1e-6  # The smallest time that a result records. A ratio takes this in place of 0.


class Table(NamedTuple):
    headings: list[str]
    rows: Iterator[Sequence[Any]]  # A cell is a text, a number or None.
    is_text: list[bool]  # For each column.


class Comparison:
    """Only the tasks that every run has are compared. The first run is the baseline."""

    def __init__(
        self,
        runs: Mapping[str, pl.DataFrame],
        measure: Measure,
        notify: Notify,
        by_id: bool = False,
        needs_tests: bool = False,
    ) -> None:
        """With `needs_tests`, a task counts as solved only if its program passes its tests."""
        self.measure = measure
        is_solved = pl.col("status") == "solved"
        is_success = pl.col("right").fill_null(is_solved) if needs_tests else is_solved
        self.runs = {
            name: run.with_columns(success=is_success)
            for name, run in _joined(runs, by_id, notify).items()
        }
        self._baseline = next(iter(self.runs.values()))
        self.tasks = self._baseline.height
        for name, run in self.runs.items():
            if count := int(run["may_vary"].sum()):
                notify(
                    f"in {name}, time or memory ran out before the work budget on "
                    f"{counted(count, 'task')}, whose results may not repeat"
                )

    def summary(self) -> Table:
        """Times and costs are of the tasks that every run solved, so that they can be compared."""
        everywhere = reduce(pl.Series.__and__, (run["success"] for run in self.runs.values()))
        before = self._baseline["amount"].filter(everywhere).clip(_LEAST)
        has_tests = any(run["right"].count() for run in self.runs.values())

        def row(name: str, run: pl.DataFrame) -> dict[str, Any]:
            common = run.filter(everywhere)
            log_ratio: Any = (before / common["amount"].clip(_LEAST)).log(2).mean()
            return {
                "Run": name,
                "Tasks": self.tasks,
                "Solved": (run["status"] == "solved").sum(),
                **({"Right": run["right"].sum()} if has_tests else {}),
                "Won": len(self.won(name)),
                "Lost": len(self.lost(name)),
                f"Median {self.measure}": common["amount"].median(),
                "Speed-up": None if log_ratio is None else 2**log_ratio,
                "Mean cost": common["cost"].mean(),
            }

        rows = [row(name, run) for name, run in self.runs.items()]
        is_text = [heading == "Run" for heading in rows[0]]
        return Table(list(rows[0]), (list(each.values()) for each in rows), is_text)

    def by_task(self) -> Table:
        headings, columns = ["Task"], [self._baseline["id"]]
        for name, run in self.runs.items():
            is_wrong = (pl.col("status") == "solved") & ~pl.col("right")
            status = pl.when(is_wrong).then(pl.lit("wrong")).otherwise(pl.col("status").cast(str))
            amounts = run["amount"].cast(pl.Int64) if self.measure == "work" else run["amount"]
            headings += [f"{name} status", f"{name} {self.measure}"]
            columns += [run.select(status).to_series(), amounts]
        rows = pl.DataFrame({str(n): each for n, each in enumerate(columns)}).iter_rows()
        return Table(headings, rows, [each.dtype == pl.String for each in columns])

    def won(self, name: str) -> pl.Series:
        """The ids of the tasks that this run solved, and the baseline didn't."""
        return self._baseline["id"].filter(self.runs[name]["success"] & ~self._baseline["success"])

    def lost(self, name: str) -> pl.Series:
        return self._baseline["id"].filter(self._baseline["success"] & ~self.runs[name]["success"])

    def curves(self) -> dict[str, pl.Series]:
        """For each run, the measure of each task that it solved, in rising order."""
        return {name: run.filter("success")["amount"].sort() for name, run in self.runs.items()}


def _joined(
    runs: Mapping[str, pl.DataFrame], by_id: bool, notify: Notify
) -> dict[str, pl.DataFrame]:
    """Each run's rows for the tasks that all have, in the order of the first.

    A task is known by the hash of its content, since an id may be repeated, or be a line number.
    The copies of a repeated task are paired in order.
    """
    task = pl.col("id" if by_id else "task")
    repeat = task.rank("ordinal") - task.rank("min")  # Unlike a window, this makes no groups.
    keyed = {name: run.with_columns(task=task, repeat=repeat) for name, run in runs.items()}
    first, *others = keyed.values()
    common = first.select(_KEY)
    for run in others:
        common = common.join(run.select(_KEY), _KEY, "semi", maintain_order="left")
    left_out = [run.join(common, _KEY, "anti")["id"] for run in keyed.values()]
    advice = ""
    if any(left_out[0].is_in(ids.implode()).any() for ids in left_out[1:]) and not by_id:
        advice = ". Some ids name another task in each run: add --by-id to pair those all the same"
    if common.is_empty():
        raise CannotCompare(f"the runs have no task in common{advice}")
    for (name, run), ids in zip(keyed.items(), left_out, strict=True):
        if len(ids):
            notify(f"left out: {counted(len(ids), 'task')} of {name} that another lacks{advice}")
            advice = ""
        if repeats := int((run["repeat"] > 0).sum()):
            notify(f"{name} has {counted(repeats, 'repeated task')}: copies are paired in order")
    return {name: common.join(run, _KEY, maintain_order="left") for name, run in keyed.items()}
