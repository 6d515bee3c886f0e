"""A task on tables: how a pipeline is verified, and what the result says of it."""

import gc
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import UNSET

from synthmill.domains.tables import data
from synthmill.domains.tables.checks import doubts, drift
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Row, TableError
from synthmill.domains.tables.operators.limits import TooLarge
from synthmill.domains.tables.program import TableProgram
from synthmill.domains.tables.saved import schema_of
from synthmill.domains.tables.solver import partial
from synthmill.domains.tables.solver.goal import Goal
from synthmill.domains.tables.solver.search import Candidate, search
from synthmill.domains.tables.wanted import Wanted
from synthmill.search.core.instance import Instance, Verdict, find
from synthmill.search.core.result import Answer, Result, Tests
from synthmill.search.core.solver import Outcome, Run, Solver

_INPUTS_TRIED, _BYTES_A_CELL = 3, 10
Tables = dict[str, data.Data]


class Example(NamedTuple):
    tables: Tables
    wanted: Wanted


@dataclass
class TableInstance(Instance):
    """Its candidates are pipelines with their bits."""

    examples: list[Example]
    inputs: list[Tables]
    tests: list[Example]
    constants: Sequence[s.Cell]
    has_new_inputs: bool  # False if the examples already give the output for each of the inputs.
    megabytes: int = 1024
    _found: list[Candidate] = field(default_factory=list)
    _goal: Goal | None = None
    _outputs: dict[tuple[str, int], data.Data] = field(default_factory=dict)
    _shown: dict[str, float | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # The search learns from the fullest example, and the others only check what it finds.
        self._fullest = max(self.examples, key=lambda each: each.wanted.height)
        self._schemas = {n: schema_of(data.as_frame(t)) for n, t in self._fullest.tables.items()}

    def search(self, run: Run) -> Generator[Candidate, None, Outcome]:
        tables, wanted = self._fullest
        wholes = tables if data.is_large(tables) else {}
        if wholes:
            from synthmill.domains.tables.solver.samples import (  # Polars is slow.
                odd_rows,
                sample_of,
            )

            frames = {
                name: sample_of(table, wanted, odd_rows(table)) for name, table in tables.items()
            }
        else:
            frames = {name: data.as_frame(table) for name, table in tables.items()}
        self._goal = Goal(frames, wholes, wanted, self.constants, run)
        return search(self._goal, self)

    def output(self, pipeline: s.Pipeline, tables: Tables) -> data.Data:
        """The last few are kept, since the best pipeline is run again for the result."""
        if (key := (repr(pipeline), id(tables))) not in self._outputs:
            typed = {n: data.typed_like(table, self._schemas[n]) for n, table in tables.items()}
            if tables is not (first := self._fullest.tables):
                drift.check(drift.kinds_in(pipeline, first), typed)
            result = data.run(pipeline, typed, data.most_cells(tables, self.megabytes))
            self._outputs = dict(list(self._outputs.items())[-2:]) | {key: result}
        return self._outputs[key]

    def bits_to_show(self, pipeline: s.Pipeline) -> float | None:
        if (key := repr(pipeline)) not in self._shown:
            bits = [self._bits_for(pipeline, example) for example in self.examples]
            self._shown[key] = None if None in bits else sum(filter(None, bits))
        return self._shown[key]

    def runs_on_inputs(self, pipeline: s.Pipeline) -> bool:
        return self._on_first_inputs(pipeline) is not None

    def _on_first_inputs(self, pipeline: s.Pipeline) -> list[Counter[Row]] | None:
        """The rows that it gives for the first few small ones, or None if it fails on one."""
        small = (each for each in self.inputs[:_INPUTS_TRIED] if not data.is_large(each))
        try:
            return [Counter(self.output(pipeline, tables).rows()) for tables in small]
        except TableError:
            return None

    def _bits_for(self, pipeline: s.Pipeline, example: Example) -> float | None:
        """None unless the pipeline's result has the example's rows."""
        tables, wanted = example
        try:
            result = self.output(pipeline, tables)
        except TableError:
            return None
        if self._goal and self._goal.wholes:
            self._goal.counter.work += self._goal.large.work_on(result, *tables.values())
        is_plain = all(isinstance(step, s.Select) for step in pipeline.steps)
        return partial.bits_within(result, wanted, is_plain)

    def verify(self, candidate: Candidate, run: Run) -> Verdict:
        return Verdict(self.bits_to_show(candidate.pipeline) is not None)

    def cost(self, candidate: Candidate) -> float:
        return candidate.bits

    def rank(self, candidates: Sequence[Candidate], run: Run) -> Sequence[Candidate]:
        ranked = sorted(candidates, key=self.cost)
        cheapest = {repr(each.pipeline): each for each in reversed(ranked)}
        self._found = [each for each in ranked if cheapest[repr(each.pipeline)] is each]
        if run.settings.top_k == 1 or not (self.inputs and self.has_new_inputs):
            return self._found
        # Of those that agree on the first inputs, only the best counts toward `top_k`.
        behaviours: dict[str, Candidate] = {}
        for each in self._found:
            behaviours.setdefault(repr(self._on_first_inputs(each.pipeline)), each)
        return list(behaviours.values())

    def describe(self, candidate: Candidate) -> Answer:
        tables = self._fullest.tables
        program = TableProgram.recorded(
            candidate.pipeline, tables, data.most_cells(tables, self.megabytes)
        )
        return Answer(
            repr(program), round(candidate.bits - candidate.shown_bits), program.to_json()
        )

    def solve(self, solver: Solver, run: Run) -> Result:
        self.megabytes = run.settings.memory
        if conflict := self._conflict():
            return conflict
        # A search keeps nearly all that it builds, so looking for garbage would only take time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            found = find(self, solver, run)
            result = found.result(run)
            if found.programs:
                return self._report(result, found.programs[0], run)
            result.message = (
                self._goal and doubts.why_none_fits(self._goal)
            ) or f"{result.message}, give the constants that it needs, or check the wanted rows"
            return result
        finally:
            if self._goal:
                self._goal.release()
            if was_collecting:
                gc.enable()

    def _conflict(self) -> Result | None:
        seen: dict[str, tuple[int, object]] = {}
        for place, (tables, wanted) in enumerate(self.examples if self.examples[1:] else ()):
            if not (wanted.is_partial or data.is_large(tables)):
                key = repr([*map(data.as_json, tables.values())])
                rows = dict(zip(wanted.rows, wanted.counts, strict=True))
                if (first := seen.setdefault(key, (place, rows)))[1] != rows:
                    pair = [first[0], place]
                    message = f"examples{pair} have the same inputs and different outputs"
                    return Result(status="conflict", message=message, suspects=pair)
        return None

    def _report(self, result: Result, best: Candidate, run: Run) -> Result:
        assert self._goal is not None
        margin = doubts.margin(best, self._goal, len(self.examples))
        is_partial = bool(best.shown_bits)
        notes = list(filter(None, [doubts.objection(margin)]))
        if notes and (self.has_new_inputs or is_partial) and not run.settings.accept:
            result.status = "unconvincing"
        notes += ["the program gives the wanted rows among others, and not only those"] * is_partial
        # Where only some rows are shown, the examples' own tables leave something to doubt.
        rows = self.inputs or [each.tables for each in self.examples if each.wanted.is_partial]
        outputs = self._outputs_for(best.pipeline, rows, run, notes)
        if outputs is not None and result.status == "solved":
            shown = outputs[: len(self.inputs)]
            result.outputs = [None if each is None else data.as_json(each) for each in shown]
        if self.tests and result.status == "solved":
            in_time = (each for each in self.tests if run.budget.seconds_left_for_rows > 0)
            passed = sum(self._bits_for(best.pipeline, each) is not None for each in in_time)
            result.tests = Tests(passed, len(self.tests))
        if outputs:
            others = [each for each in self._found if each is not best]
            result.doubtful, share = doubts.compare(
                best, others, rows, outputs, self.output, run.budget
            )
            is_known = not (self.has_new_inputs or self._fullest.wanted.is_partial)
            result.confidence = 1.0 if is_known else round(share * doubts.trust(margin, best), 4)
        result.message = "; and ".join(notes[:4]) or UNSET
        return result

    def _outputs_for(
        self, pipeline: s.Pipeline, rows: Sequence[Tables], run: Run, notes: list[str]
    ) -> list[data.Data | None] | None:
        """None if they are past a limit. Whatever goes wrong is added to the `notes`."""
        outputs, room = list[data.Data | None](), run.budget.output_bytes / _BYTES_A_CELL
        for place, tables in enumerate(rows):
            try:
                outputs.append(own := self.output(pipeline, tables))
                room += data.cells_in(tables) - own.height * len(own.columns) * bool(self.inputs)
            except TableError as error:
                outputs.append(None)
                more = ", or allow more memory" * isinstance(error, TooLarge)
                notes.append(f"inputs[{place}] has no output, since {error}{more}")
            if room < 0 or (run.budget.seconds_left_for_rows <= 0 and rows[place + 1 :]):
                limit = "more memory" if room < 0 else "a longer timeout"
                notes.append(f"the program has no outputs: allow {limit}, or give fewer rows")
                return None
        return outputs
