"""The Python API."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, time
from decimal import Decimal
from functools import partial
from numbers import Integral, Real
from os import PathLike
from types import NoneType
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from synthmill.domains import DOMAINS
from synthmill.domains.saved import restore, text_programs
from synthmill.search.core.domain import Domain
from synthmill.search.pipeline.defaults import Defaults
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.frames import Table, as_rows, as_table
from synthmill.search.program.program import Origin, Program
from synthmill.workers.runner import Prepared, prepare
from synthmill.workers.runs import warm_up

if TYPE_CHECKING:
    from synthmill.models.library.files import Library

# A learned library, or the folder that holds it.
LibraryLike: TypeAlias = "Library | str | PathLike[str] | None"
_MEMORY = Defaults().memory
_ROWS = "examples", "inputs", "tests"


class NoProgram(Exception):
    """The examples conflict, or no convincing program was found for them."""

    def __init__(self, result: dict[str, Any]) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        text = f"{self.result['status']}: {self.result['message']}"
        if self.result["status"] == "unconvincing":
            program = self.result["programs"][0]["text"]
            text += f". Pass accept=True to get the program all the same: {program}"
        return text


def solve(
    examples: Mapping[Any, Any] | Iterable[Sequence[Any] | Mapping[str, Any]],
    inputs: Iterable[Any] = (),
    *,
    memory: int = _MEMORY,
    references: Mapping[str, Any] | None = None,
    library: LibraryLike = None,
    **options: Any,
) -> Program:
    """Find the best program for some examples.

    >>> surname = solve({"Ada Lovelace": "Lovelace"})
    >>> surname("Alan Turing")
    'Turing'

    `examples` maps inputs to outputs, or lists (input, output) pairs. Several inputs go in a tuple.
    `inputs` are other rows that the program is meant for, which help to choose it. `references`
    are tables by name, in which a text program may look a key up. `library` is one that `learn`
    made, or its folder. `options` are a task's other fields, such as `columns` and `timeout`.

    Raises InvalidTask for bad input, and NoProgram if there is no answer. A program that most
    likely fits by coincidence is no answer, unless `accept` is true.
    """
    pairs = examples.items() if isinstance(examples, Mapping) else examples
    if isinstance(inputs, str):
        raise InvalidTask("inputs must be a list of rows, not one string")
    learned = None if library is None else as_library(library)
    domain = (options := _with_domain(options, learned)).get("domain")
    given = as_rows(inputs, options.get("columns"))
    if write := _writer(domain):
        given = [_as_row(row, write) for row in given]
        pairs = [
            (_as_row(pair[0], write), *pair[1:])
            if isinstance(pair, list | tuple) and pair
            else pair
            for pair in pairs
        ]
    rows = list(map(_row, given))
    task: dict[str, Any] = {"examples": [_example(pair, domain) for pair in pairs], "inputs": rows}
    tables = reference_tables(references or {})
    whole = task | options | ({"references": tables} if tables else {})
    result = _solve_by_types(whole, partial(solve_task, memory=memory, library=learned))
    if result["status"] == "invalid":
        raise InvalidTask(result["message"])
    if result["status"] != "solved":
        raise NoProgram(result)
    program: Program = load(result["programs"][0]["program"], references=tables)
    if isinstance(program, Program) and program.language.cells_are_text:
        from synthmill.domains.text.saved import giving
        from synthmill.domains.text.typed.cells import type_of

        shown = [example["inputs"] for example in task["examples"]]
        output_type = type_of(example["output"] for example in task["examples"])
        return giving(_with_kinds(program, shown, rows), output_type)
    return program


def _solve_by_types(task: dict[str, Any], run: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
    """Only the text language has dates and decimals. Texts beside integers may be meant for it."""
    types = {type(cell) for example in task["examples"] for cell in _cells_of(example)}
    as_texts = task | {"domain": task.get("domain") or "text"}
    if any(issubclass(each, Decimal | date | time) for each in types):
        return run(as_texts)
    result = run(task)
    is_mixed = types - {NoneType} == {str, int} and not task.get("domain")
    if is_mixed and result["status"] != "solved" and result["domain"] != "text":
        return run(as_texts)
    return result


def _cells_of(example: Mapping[str, Any]) -> list[Any]:
    """The example isn't checked yet."""
    inputs = example.get("inputs")
    return [*(inputs if isinstance(inputs, list | tuple) else ()), example.get("output")]


def _with_kinds(
    program: Program, shown: list[Sequence[Any]], others: Sequence[Sequence[Any]]
) -> Program:
    """Records what an export has to know of the rows, if anything."""
    from synthmill.domains.text.lowering.kinds import FEW_ROWS, kinds_of
    from synthmill.domains.text.references.inlining import for_masking
    from synthmill.domains.text.typed.cells import as_text

    rows = list(dict.fromkeys(tuple(map(as_text, row)) for row in (*shown, *others)))
    if len(rows) <= FEW_ROWS:
        kinds = kinds_of(for_masking(program), rows, most_shapes=0)
    else:
        import pyarrow as pa

        from synthmill.domains.text.sampling import kinds_in

        kinds = kinds_in(
            for_masking(program), [pa.array(cells) for cells in zip(*rows, strict=True)]
        )
    # An example that is an empty row has taught the program what a missing value gives.
    if any(
        program.needed and not "".join(as_text(row[n]) for n in program.needed).strip()
        for row in shown
    ):
        kinds.append([""] * len(program.columns))
    return replace(program, origin=Origin(kinds=kinds))


def solve_task(
    task: Mapping[str, Any], *, memory: int = _MEMORY, library: LibraryLike = None
) -> dict[str, Any]:
    """Take a task and give its result, both as `synthmill solve` has them in its files."""
    learned = None if library is None else as_library(library)
    return result_of(prepare_task(_with_domain(task, learned), memory, learned), learned)


def _with_domain(task: Any, library: "Library | None") -> Any:
    """A task gets its library's language early, if that is needed to write its values as JSON."""
    is_open = isinstance(task, Mapping) and not task.get("domain") and not task.get("source")
    if library and is_open and _writer(library.domain):
        return {**task, "domain": library.domain}
    return task


def as_library(given: "Library | str | PathLike[str]") -> "Library":
    """Raises InvalidTask if it is neither a library nor the folder of one."""
    from synthmill.models.library import files  # NumPy is slow to import.

    if isinstance(given, files.Library):
        return given
    if not isinstance(given, str | PathLike):
        raise InvalidTask(f"a library must be a Library or its folder, and not {given!r:.60}")
    return files.load(given)


def prepare_task(
    task: Mapping[str, Any], memory: int = _MEMORY, library: "Library | None" = None
) -> Prepared:
    if memory < 1:
        raise InvalidTask("memory must be at least 1 MB")
    if domain := _own_domain(task):
        DOMAINS.add(domain)
    return prepare(
        task_line(task), 0, Defaults(memory=memory, library=library.version if library else None)
    )


def result_of(prepared: Prepared, library: "Library | None" = None) -> dict[str, Any]:
    for settings in prepared.searches:
        warm_up(settings)
    result: dict[str, Any] = msgspec.to_builtins(prepared.run(library=library))
    return result


def load(saved: Mapping[str, Any], *, references: Mapping[str, Any] | None = None) -> Any:
    """The program or recipe that `to_json` or a result's `program` field holds. It runs no code.

    Raises ValueError if it is damaged, or needs a plug-in or one of `references` that is missing.
    """
    program = restore(saved)
    if not text_programs(program):
        return program
    from synthmill.domains.text.recipes import with_steps
    from synthmill.domains.text.saved import with_references

    tables = reference_tables(references or {})
    return with_steps(program, lambda step: with_references(step, tables))


def reference_tables(given: Mapping[str, Any]) -> dict[str, Any]:
    """In Python a reference may also be a pandas or Polars frame, or a list of dicts."""
    if not isinstance(given, Mapping):
        raise InvalidTask("references must be a dict of tables, by their names")
    return {name: _table(name, table) for name, table in given.items()}


def _table(name: str, given: Any) -> Any:
    if isinstance(given, Table):
        return given
    try:
        return msgspec.convert(as_table(given), Table)
    except msgspec.ValidationError as error:
        forms = "a DataFrame, a list of dicts, or a dict of `columns` and `rows`"
        raise InvalidTask(f"the reference {name!r} must be {forms}: {error}") from None


def task_line(task: Mapping[str, Any]) -> str:
    if domain := _own_domain(task):
        task = {**task, "domain": domain.name}
    if write := _writer(task.get("domain")):
        task = {**task, **{key: write(task[key]) for key in _ROWS if key in task}}
    if task.get("references"):
        task = {**task, "references": reference_tables(task["references"])}
    try:
        return json.dumps(dict(task), allow_nan=False, default=_as_json)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidTask(
            f"a task must be made of JSON values, with None and not NaN: {error}"
        ) from None


def _as_json(value: Any) -> Any:
    """JSON has no date and no exact decimal, so those become the texts that programs take."""
    from synthmill.domains.text.typed.cells import as_text, is_typed

    if isinstance(value, Table):
        return {"columns": value.columns, "rows": [[*map(as_text, row)] for row in value.rows]}
    if isinstance(value, Integral):  # NumPy's integers are no `int`.
        return int(value)
    if is_typed(value):
        return float(as_text(value) or "nan") if isinstance(value, Real) else as_text(value)
    raise TypeError(f"{value!r:.60} is no such value")


def _own_domain(task: Mapping[str, Any]) -> Domain | None:
    """In Python, a task may hold a domain or a language in place of its name."""
    if not isinstance(task, Mapping):
        raise InvalidTask(f"a task must be a dict, and not {task!r:.60}")
    given = task.get("domain")
    return domain if isinstance(domain := getattr(given, "domain", given), Domain) else None


def _writer(domain: Any) -> Callable[[Any], Any] | None:
    """In Python, a task in a user's language may hold values of its classes in place of JSON."""
    if domain is None or (isinstance(domain, str) and domain in DOMAINS.built_in):
        return None
    from synthmill.services.python.languages import as_json

    return as_json(domain)


def _as_row(given: Any, write: Callable[[Any], Any]) -> Any:
    """A named tuple of the language is one input, though a plain tuple is several."""
    return given if type(given) is tuple else (write(given),)


def domain_name(given: Any) -> Any:
    """The name of a domain or a language, which tasks in this process may then use."""
    if domain := _own_domain({"domain": given}):
        DOMAINS.add(domain)
    return domain.name if domain else given


def _example(example: Any, domain: Any) -> Any:
    match example:
        case Mapping():
            return example
        case (list(given), str(output)) if domain in (None, "text") and output not in given:
            if any(isinstance(item, str) for item in given):
                raise InvalidTask(
                    f"several inputs go in a tuple, and not in a list like {given!r:.60}: "
                    "for one list of strings, name the domain"
                )
            return {"inputs": (given,), "output": output}
        case (given, output):
            return {"inputs": _row(given), "output": output}
    raise InvalidTask(f"an example must be an (input, output) pair, not {example!r:.60}")


def _row(given: Any) -> tuple[Any, ...]:
    return given if isinstance(given, tuple) else (given,)
