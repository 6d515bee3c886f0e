"""A task on tables: how it is read, how a pipeline is verified, and what the result says."""

import gc
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import UNSET

from synthmill.domains.tables import data
from synthmill.domains.tables.checks import doubts
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.frame import Frame, TableError
from synthmill.domains.tables.operators.limits import TooLarge
from synthmill.domains.tables.program import TableProgram
from synthmill.domains.tables.solver import partial
from synthmill.domains.tables.solver.goal import Goal
from synthmill.domains.tables.solver.search import Candidate, search
from synthmill.domains.tables.wanted import Wanted
from synthmill.search.core.instance import Found, Instance, Verdict, find
from synthmill.search.core.result import Answer, Result, Tests
from synthmill.search.core.solver import Outcome, Run, Solver
from synthmill.search.core.task import Task
from synthmill.search.program.errors import InvalidTask

MOST_TABLES, _INPUTS_TRIED = 20, 3
Tables = dict[str, data.Data]


class Example(NamedTuple):
    tables: Tables
    wanted: Wanted


def load(task: Task) -> "TableInstance":
    if not task.examples or task.source or task.sketch or task.references:
        raise InvalidTask("a tables task must have examples, and no source, sketch or references")
    count = len(task.examples[0].inputs)
    names = task.columns or (["table"] if count == 1 else [f"table{n + 1}" for n in range(count)])
    if len(set(names)) != len(names) or len(names) != count or count > MOST_TABLES:
        raise InvalidTask(
            f"columns must have a name of its own for each table, of up to {MOST_TABLES}"
        )

    def tables(given: Sequence[Any], where: str) -> Tables:
        if len(given) != count:
            raise InvalidTask(f"{where}: {len(given)} tables, but examples[0] has {count}")
        found = {}
        for name, table in zip(names, given, strict=True):
            try:
                found[name] = data.read(table)
            except TableError as error:
                raise InvalidTask(f"{where}, table {name!r:.40}: {error}") from None
        return {n: data.as_polars(t) for n, t in found.items()} if data.is_large(found) else found

    def example(given: Any, where: str) -> Example:
        try:
            output = data.checked(given.output)
        except TableError as error:
            raise InvalidTask(f"{where}, output: {error}") from None
        if len(output.rows) > data.MOST_WANTED_ROWS:
            limit = f"may have {data.MOST_WANTED_ROWS:,} rows: show some of them, and set `partial`"
            raise InvalidTask(f"{where}: an output {limit}")
        wanted = Wanted(output.columns, output.rows, bool(task.ordered), bool(task.partial))
        return Example(tables(given.inputs, where), wanted)

    examples = [example(each, f"examples[{n}]") for n, each in enumerate(task.examples)]
    if not any(each.wanted.height for each in examples):
        raise InvalidTask("no output has a row, so nothing shows what is wanted")
    inputs = [tables(each, f"inputs[{n}]") for n, each in enumerate(task.inputs or ())]
    tests = [example(each, f"tests[{n}]") for n, each in enumerate(task.tests or ())]
    known = [list(each.inputs) for each in task.examples]
    is_new = any(list(each) not in known for each in task.inputs or ()) or not task.inputs
    return TableInstance(examples, inputs, tests, task.constants or [], is_new)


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
        self.examples.sort(key=lambda each: -each.wanted.height)
        first = self.examples[0].tables
        self._schemas = {
            n: {k: c.type for k, c in data.as_frame(t).columns.items()} for n, t in first.items()
        }

    def search(self, run: Run) -> Generator[Candidate, None, Outcome]:
        tables, wanted = self.examples[0]
        wholes = tables if data.is_large(tables) else {}
        if wholes:
            from synthmill.domains.tables.solver.samples import sample_of  # It needs Polars.

            frames = {name: sample_of(table, wanted) for name, table in tables.items()}
        else:
            frames = {name: data.as_frame(table) for name, table in tables.items()}
        self._goal = Goal(frames, wholes, wanted, self.constants, run)
        return search(self._goal, self)

    def output(self, pipeline: s.Pipeline, tables: Tables) -> data.Data:
        """The last few are kept, since the best pipeline is run again for the result."""
        if (key := (repr(pipeline), id(tables))) not in self._outputs:
            typed = {n: data.typed_like(table, self._schemas[n]) for n, table in tables.items()}
            result = data.run(pipeline, typed, data.most_cells(tables, self.megabytes))
            self._outputs = dict(list(self._outputs.items())[-2:]) | {key: result}
        return self._outputs[key]

    def bits_to_show(self, pipeline: s.Pipeline) -> float | None:
        if (key := repr(pipeline)) not in self._shown:
            bits = [self._bits_for(pipeline, example) for example in self.examples]
            self._shown[key] = None if None in bits else sum(filter(None, bits))
        return self._shown[key]

    def runs_on_inputs(self, pipeline: s.Pipeline) -> bool:
        """It tries the first few small ones."""
        try:
            for tables in (each for each in self.inputs[:_INPUTS_TRIED] if not data.is_large(each)):
                self.output(pipeline, tables)
        except TableError:
            return False
        return True

    def _bits_for(self, pipeline: s.Pipeline, example: Example) -> float | None:
        """None unless the pipeline's result has the example's rows."""
        tables, wanted = example
        try:
            result = self.output(pipeline, tables)
        except TableError:
            return None
        if result.height != wanted.height and not wanted.is_partial:
            return None
        if isinstance(result, Frame):
            places = wanted.places_in(result, wanted.is_ordered)
        else:
            from synthmill.domains.tables.solver.samples import places_in, work_on

            if self._goal:
                self._goal.counter.work += work_on(result, *tables.values())
            places = places_in(result, wanted)
        return None if places is None else partial.bits_to_show(places, result.height)

    def verify(self, candidate: Candidate, run: Run) -> Verdict:
        return Verdict(self.bits_to_show(candidate.pipeline) is not None)

    def cost(self, candidate: Candidate) -> float:
        return candidate.bits

    def rank(self, candidates: Sequence[Candidate], run: Run) -> Sequence[Candidate]:
        self._found = sorted(candidates, key=self.cost)
        return self._found

    def describe(self, candidate: Candidate) -> Answer:
        tables = self.examples[0].tables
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
                return self._with_outputs(result, found, run)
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
        seen: dict[object, tuple[int, object]] = {}
        for place, (tables, wanted) in enumerate(self.examples):
            if not (wanted.is_partial or data.is_large(tables) or len(self.examples) == 1):
                key = repr([data.as_json(table) for table in tables.values()])
                rows = sorted(map(repr, zip(wanted.rows, wanted.counts, strict=True)))
                if seen.setdefault(key, (place, rows))[1] != rows:
                    message = "two examples have the same inputs and different outputs"
                    return Result(status="conflict", message=message)
        return None

    def _with_outputs(self, result: Result, found: Found, run: Run) -> Result:
        best, notes = found.programs[0], []
        assert self._goal is not None
        margin = doubts.margin(best, self._goal, len(self.examples))
        if objection := doubts.objection(margin):
            notes.append(objection)
            if (self.has_new_inputs or best.shown_bits) and not run.settings.accept:
                result.status = "unconvincing"
        if best.shown_bits:
            notes.append("the program gives the wanted rows among others, and not only those")
        outputs: list[data.Data | None] = []
        rows = self.inputs or [each.tables for each in self.examples if best.shown_bits]
        for place, tables in enumerate(rows):
            try:
                outputs.append(self.output(best.pipeline, tables))
            except TableError as error:
                outputs.append(None)
                more = ", or allow more memory" * isinstance(error, TooLarge)
                notes.append(f"inputs[{place}] has no output, since {error}{more}")
        if result.status == "solved":
            result.outputs = [
                each and data.as_json(each)
                if isinstance(each, Frame | None)
                else data.as_json(each)
                for each in outputs[: len(self.inputs)]
            ]
            passed = sum(self._bits_for(best.pipeline, test) is not None for test in self.tests)
            result.tests = Tests(passed, len(self.tests)) if self.tests else UNSET
        if rows:
            others = [each for each in self._found if each is not best]
            result.doubtful, share = doubts.compare(
                best, others, rows, outputs, self.output, run.budget
            )
            is_known = not (self.has_new_inputs or best.shown_bits)
            result.confidence = 1.0 if is_known else round(share * doubts.trust(margin), 4)
        result.message = "; and ".join(notes[:4]) or UNSET
        return result
