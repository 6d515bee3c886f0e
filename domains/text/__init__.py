"""Flash Fill: programs that build a text from pieces of other texts."""

from functools import partial

from synthmill.domains.text.checks.checker import TextChecker
from synthmill.domains.text.checks.model import models as confidence_models
from synthmill.domains.text.checks.outliers import TextOutlierDetector, outside_knowledge
from synthmill.domains.text.guidance import models
from synthmill.domains.text.language import Text
from synthmill.domains.text.operators.dates.names import languages_of
from synthmill.domains.text.recipes import Recipe, with_steps
from synthmill.domains.text.references.tables import References
from synthmill.domains.text.saved import giving, restore_any
from synthmill.domains.text.solver.context import TextContext
from synthmill.domains.text.solver.grammar import CONVERSIONS, GRAMMAR
from synthmill.domains.text.solver.space import BoundedSpace
from synthmill.domains.text.solver.specs import PROGRAM
from synthmill.domains.text.typed.cells import NUMBERS, type_of
from synthmill.domains.text.typed.solving import for_numbers
from synthmill.domains.text.wrapping import Solving
from synthmill.search.core.best_first import BestFirst, NodeOrder, astar, branch_and_bound
from synthmill.search.core.domain import Domain, PolicyFactory, RankerFactory
from synthmill.search.core.instance import Instance
from synthmill.search.core.space import Problem
from synthmill.search.core.task import Task
from synthmill.search.deduction.deducer import Deducer
from synthmill.search.deduction.space import DeductiveSpace
from synthmill.search.deduction.spec import Spec
from synthmill.search.pipeline.examples import ExampleInstance, ExampleOptions
from synthmill.search.pipeline.loading import example_loader
from synthmill.search.program.program import Program

TARGETS = "python", "pandas", "polars", "duckdb", "postgres", "spark", "excel"
_EXAMPLES_SEEN = 1000
_SpaceType = type[DeductiveSpace[TextContext]]


def text_domain(language: Text) -> Domain:
    """A plug-in may call this with a subclass of the language that has another name."""

    def solver(order: NodeOrder, kind: _SpaceType = DeductiveSpace) -> BestFirst:
        return BestFirst(
            partial(space, kind=kind),
            order,
            lambda own, p, found, run: own.alternatives(p, found, run.ranker, run.policy),
        )

    return Domain(
        language.name,
        partial(_load, language),
        solvers={
            "threshold": solver(astar, BoundedSpace),
            "astar": solver(astar),
            "bnb": solver(branch_and_bound),
        },
        stops=("optimal", "first"),
        rules=("bounds", "duplicates"),
        policies={
            "neural": PolicyFactory(models.policy, models.BRANCHES, strategies=["threshold"])
        },
        rankers={
            "learned": RankerFactory(partial(models.learned_ranker, language), models.RANKER),
            "written": RankerFactory(lambda *_: language.ranker),
        },
        exporters={to: partial(_export, to=to) for to in TARGETS},
        restore=partial(restore_any, language),
        detect=_detect,
        warm_up=lambda _: _warm_up(language),
    )


def _load(language: Text, task: Task) -> Instance:
    language.add_conversions()
    own = language.giving(type_of(example.output for example in task.examples))
    if task.references:
        from synthmill.domains.text.references import checks, solving  # Few tasks need these.

        own = own.with_references(References.of(task.references))
        instance = solving.joined(own, _load_examples(own, checks.ReferenceChecker(own), task))
    else:
        instance = _load_examples(own, TextChecker(own), task)
    if own.output_type not in NUMBERS or task.sketch:
        return instance
    return Solving(instance, lambda solver, run: instance.solve(partial(for_numbers, solver), run))


def _load_examples(language: Text, checker: TextChecker, task: Task) -> ExampleInstance:
    options = ExampleOptions(
        first_examples=2,
        growth=4,
        most_examples=8,
        hole_stop="optimal",
        checker=checker,
        outlier_detector=TextOutlierDetector(checker),
        explain=lambda _, examples: outside_knowledge([(e.inputs, e.output) for e in examples]),
    )
    return example_loader(language, options, f"{__name__}.sketches.sketcher:TextSketcher")(task)


def space(
    language: Text, problem: Problem, kind: _SpaceType = DeductiveSpace
) -> DeductiveSpace[TextContext]:
    deducer = Deducer(language, GRAMMAR, TextContext(language, CONVERSIONS, problem), problem)
    return kind(deducer, Spec.exactly(PROGRAM, problem.outputs))


def _warm_up(language: Text) -> None:
    languages_of(())
    confidence_models()
    language.add_conversions()


def _export(program: Program | Recipe, to: str) -> str:
    from synthmill.domains.text.export.exporting import export
    from synthmill.domains.text.references.inlining import inlined

    return export(with_steps(program, lambda step: inlined(giving(step, None))), to)


def _detect(task: Task) -> bool:
    """A first example of nulls alone is text, unless later ones show them to be empty trees.

    Integers are left to the list languages, but those have no floats and no references.
    """
    rows = [(*each.inputs, each.output) for each in task.examples[:_EXAMPLES_SEEN]]
    types = {type(cell) for row in rows for cell in row}
    is_text = bool(rows) and all(isinstance(cell, str | None) for cell in rows[0])
    has_floats = float in types and not types & {list, bool}
    return bool(task.references) or ((is_text or has_floats) and dict not in types)


TEXT = Text()
DOMAIN = text_domain(TEXT)
