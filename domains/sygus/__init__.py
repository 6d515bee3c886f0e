"""Problems in the SyGuS format, which are given by examples or by a logical specification."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from msgspec import structs

from synthmill.domains.sygus.language import Sygus
from synthmill.domains.sygus.parsing.syntax import located
from synthmill.search.core.domain import Domain
from synthmill.search.core.instance import Instance
from synthmill.search.core.task import Task
from synthmill.search.pipeline import enumerated
from synthmill.search.pipeline.examples import ExampleInstance
from synthmill.search.pipeline.loading import load_examples
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.program import Program

if TYPE_CHECKING:
    from synthmill.domains.sygus.proofs.specification import SygusSpec
    from synthmill.search.skeletons.sketch import Sketcher

_OPTIONS = replace(enumerated.OPTIONS, explain=lambda *_: "no term of the grammar does")
# Bit-vectors are evaluated on all examples at once, so more examples cost little.
_WORD_OPTIONS = replace(_OPTIONS, first_examples=32)


def _load(task: Task) -> Instance:
    if task.source is None or task.examples or task.columns:
        raise InvalidTask("a sygus task has a source, in place of examples and columns")
    language = Sygus(task.source)
    read = language.problem
    if not (read.grammar and read.function):
        raise located(read.last_line, "there is no synth-fun")
    if not read.is_asked:
        raise located(
            read.last_line, "there is no (check-synth) at the end: is the text cut short?"
        )
    if not (read.examples or read.constraints):
        raise located(read.last_line, "no constraint speaks of the function")
    task = structs.replace(task, examples=language.examples(), columns=[*read.function.parameters])
    options = _WORD_OPTIONS if read.is_wordwise else _OPTIONS
    if not read.constraints:
        return load_examples(task, language, options, _sketcher)
    plain = load_examples(structs.replace(task, sketch=None), language, options)
    return _logical(plain, language, "??" if task.sketch is None else task.sketch)


def _logical(plain: ExampleInstance, language: Sygus, sketch: str) -> Instance:
    # These import NumPy, which is slow.
    from synthmill.domains.sygus.proofs.specification import SygusSpec
    from synthmill.search.pipeline.cegis import LogicalInstance
    from synthmill.search.pipeline.sketches import read_sketch
    from synthmill.search.smt.z3 import Z3

    spec = SygusSpec(language.problem, z3 := Z3())
    return LogicalInstance(plain, spec, read_sketch(plain, _sketcher(language, spec), sketch), z3)


def _sketcher(language: Sygus, spec: "SygusSpec | None" = None) -> "Sketcher":
    from synthmill.domains.sygus.solver.sketches import SygusSketcher

    return SygusSketcher(language, language.problem, spec)


def _restore(saved: Mapping[str, Any]) -> Program:
    source = saved.get("source")
    try:
        language = Sygus(source if isinstance(source, str) else "")
    except InvalidTask as error:
        raise ValueError(f"not a program that this version can read: {error}") from None
    return Program.from_json(language, saved)


def _detect(task: Task) -> bool:
    """The format's commands are S-expressions, and its comments start with a semicolon."""
    return task.source is not None and task.source.lstrip("\ufeff \t\r\n")[:1] in ("(", ";", "")


DOMAIN = Domain(
    Sygus.name,
    _load,
    solvers={"enumerate": enumerated.ENUMERATE},
    stops=enumerated.STOPS,
    policies=enumerated.POLICIES,
    restore=_restore,
    detect=_detect,
    warm_up=enumerated.warm_up,
    rules=enumerated.RULES,
)
