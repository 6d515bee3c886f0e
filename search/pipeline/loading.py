"""The usual `load` of a domain whose specifications are examples."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from synthmill.search.core.task import Task
from synthmill.search.pipeline.dataset import read_dataset
from synthmill.search.pipeline.examples import ExampleInstance, ExampleOptions
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.language import Language

if TYPE_CHECKING:
    from synthmill.search.skeletons.sketch import Sketcher


def example_loader(
    language: Language,
    options: ExampleOptions,
    sketcher: str,
    for_task: Callable[[Task], Language] | None = None,
) -> Callable[[Task], ExampleInstance]:
    """`sketcher` names a class as `module:name`, since its module is slow to import.

    `for_task` gives the language as one task has it, such as with that task's types.
    """

    def load(task: Task) -> ExampleInstance:
        if task.source is not None or not task.examples:
            raise InvalidTask(f"a {language.name} task must have examples, and no source")
        if task.constants or task.ordered or task.partial:
            raise InvalidTask("only a task on tables can have constants, ordered or partial")
        if task.references and not language.cells_are_text:
            raise InvalidTask(f"a {language.name} task can have no references")
        own = for_task(task) if for_task else language
        return load_examples(task, own, options, lambda each: resolve_name(sketcher)(each))

    return load


def load_examples(
    task: Task,
    language: Language,
    options: ExampleOptions,
    sketcher: "Callable[[Any], Sketcher] | None" = None,
) -> ExampleInstance:
    """`sketcher` makes the language's `Sketcher`. It is called only for a task with a sketch."""
    instance = ExampleInstance(language, read_dataset(task, language), options)
    if task.sketch is None:
        return instance
    if sketcher is None:
        raise InvalidTask(f"a {language.name} task can have no sketch")
    from synthmill.search.pipeline.sketches import SketchInstance  # NumPy is slow to import.

    return SketchInstance.of(instance, sketcher(language), task.sketch)
