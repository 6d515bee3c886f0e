"""Runs the best program down a task's column, and thinks again if the column gives cause."""

from typing import Any, NamedTuple

from synthmill.search.checkers import Doubter
from synthmill.search.doubt import find_doubts
from synthmill.search.expression import NO_OUTPUT, Expr, Row
from synthmill.search.fitting import Fitter, Outcome
from synthmill.search.result import Doubt
from synthmill.search.sampling import Evidence, with_every_shape, with_misfits
from synthmill.search.table import Table

_MISFITS_TRIED = 5000


class Filled(NamedTuple):
    outcome: Outcome
    programs: list[Expr]  # The outcome's, as users get them.
    values: list[Any]  # The best one's, for each of the inputs.
    doubts: list[Doubt] | None


def fill_column(outcome: Outcome, table: Table, evidence: Evidence, fitter: Fitter) -> Filled:
    language = fitter.parts.language
    if language.doubter is None or not table.inputs or not fitter.has_rivals:
        programs = [term.expr for term in outcome.programs]
        values = list(map(language.evaluator(programs[0]), table.inputs))
        return Filled(outcome, programs, values, None)

    column = _Column(outcome, table, evidence, fitter, language.doubter)
    column.reconsider(column.evidence_from_misfits())
    doubts = column.doubts()
    # Before it is said that all is well, rivals get a look at every shape.
    if not doubts and column.reconsider(column.evidence_from_shapes()):
        doubts = column.doubts()
    values = [column.outputs[row] for row in table.inputs]
    # A search that was cut short may have missed the rivals.
    return Filled(
        column.outcome, column.programs, values, doubts or ([] if column.is_sure else None)
    )


class _Column:
    def __init__(
        self, outcome: Outcome, table: Table, evidence: Evidence, fitter: Fitter, doubter: Doubter
    ) -> None:
        self._table, self._evidence, self._fitter = table, evidence, fitter
        self._language, self._doubter = fitter.parts.language, doubter
        self._shown = [example.inputs for example in table.examples]
        self.programs: list[Expr] = []
        self.is_sure = outcome.is_complete
        self._adopt(outcome)

    def _adopt(self, outcome: Outcome) -> None:
        language, rows, before = self._language, self._table.inputs, self.programs[:1]
        self.outcome = outcome
        with self._fitter.budget.paused():
            self.programs = [
                self._doubter.finish(t.expr, self._shown, rows) for t in outcome.programs
            ]
            if self.programs[:1] != before:
                run = language.evaluator(self.programs[0])
                self.outputs: dict[Row, Any] = {row: run(row) for row in dict.fromkeys(rows)}

    def reconsider(self, evidence: Evidence | None) -> bool:
        """Search again with more probes. Returns whether that gave an outcome."""
        if evidence is None or not self.is_sure:
            return False
        outcome = self._fitter.fit(self._table.examples, evidence, self.outcome.searched)
        self.is_sure = outcome.is_complete
        if self.is_sure and outcome.programs:
            self._evidence = evidence
            self._adopt(outcome)
        return self._evidence is evidence

    def evidence_from_misfits(self) -> Evidence | None:
        language, known = self._language, {*self._shown, *self._evidence.probes}
        with self._fitter.budget.paused():
            failing = [row for row, value in self.outputs.items() if value is NO_OUTPUT]
            misfits = [row for row in failing if row not in known and not language.is_blank(row)]
            runs = [language.evaluator(rival.expr) for rival, _ in self.outcome.rivals]
            tried = misfits[:: len(misfits) // _MISFITS_TRIED + 1]
            saved = [row for row in tried if any(run(row) is not NO_OUTPUT for run in runs)]
            return with_misfits(
                self._evidence, misfits, saved, known.intersection(failing), language
            )

    def evidence_from_shapes(self) -> Evidence | None:
        with self._fitter.budget.paused():
            rows = [row for row in self.outputs if not self._language.is_blank(row)]
            return with_every_shape(self._evidence, rows, self._shown, self._language)

    def doubts(self) -> list[Doubt]:
        table, best, rivals = self._table, self.outcome.programs[0], self.outcome.rivals
        with self._fitter.budget.paused():
            return find_doubts(
                self._language,
                self._doubter,
                best,
                rivals,
                table.examples,
                table.inputs,
                self.outputs,
                self.outcome.is_trusted,
            )
