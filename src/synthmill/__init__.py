"""Program synthesis: examples in, programs out."""

from typing import TYPE_CHECKING

from synthmill.domains.saved import SavedAnswer, export
from synthmill.search import VERSION as __version__
from synthmill.search.core.budget import Reason
from synthmill.search.core.domain import CannotExport, Domain, PolicyFactory, RankerFactory
from synthmill.search.core.instance import Instance, Verdict
from synthmill.search.core.networks import Model
from synthmill.search.core.result import Answer
from synthmill.search.core.solver import Outcome, Run
from synthmill.search.core.task import Settings, Task
from synthmill.search.deduction.spec import ANYTHING
from synthmill.search.program.errors import InvalidTask
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Input, Term
from synthmill.search.program.program import Program
from synthmill.services.python.library import NoProgram, load, solve, solve_task
from synthmill.services.python.reshaping import Reshaped, reshape

if TYPE_CHECKING:
    from synthmill.domains.text import text_domain
    from synthmill.domains.text.computed.plug_ins import conversion
    from synthmill.domains.text.language import Text
    from synthmill.domains.text.recipes import Recipe
    from synthmill.models.library.files import Library
    from synthmill.services.python.client import Client, ServerError
    from synthmill.services.python.filled import DataDrift, Filled, Question
    from synthmill.services.python.filling import apply, fill
    from synthmill.services.python.languages import Language
    from synthmill.services.python.learning import learn

__all__ = [  # noqa: RUF022
    # To solve tasks, and to use their programs.
    "CannotExport",
    "Client",
    "DataDrift",
    "Filled",
    "InvalidTask",
    "Library",
    "NoProgram",
    "Program",
    "Question",
    "Recipe",
    "Reshaped",
    "ServerError",
    "__version__",
    "apply",
    "export",
    "fill",
    "learn",
    "load",
    "reshape",
    "solve",
    "solve_task",
    # To define a language.
    "ANYTHING",
    "Language",
    "Text",
    "conversion",
    "text_domain",
    # To write a strategy.
    "NO_OUTPUT",
    "Call",
    "Const",
    "Input",
    "Outcome",
    "Reason",
    "Run",
    "Term",
    # To define a domain.
    "Answer",
    "Domain",
    "Instance",
    "Model",
    "PolicyFactory",
    "RankerFactory",
    "SavedAnswer",
    "Settings",
    "Task",
    "Verdict",
]

# These modules are slow to import, so each waits until one of its names is used.
_LAZY = {
    "Client": "synthmill.services.python.client",
    "DataDrift": "synthmill.services.python.filled",
    "Filled": "synthmill.services.python.filled",
    "Language": "synthmill.services.python.languages",
    "Library": "synthmill.models.library.files",
    "Question": "synthmill.services.python.filled",
    "Recipe": "synthmill.domains.text.recipes",
    "ServerError": "synthmill.services.python.client",
    "Text": "synthmill.domains.text.language",
    "apply": "synthmill.services.python.filling",
    "conversion": "synthmill.domains.text.computed.plug_ins",
    "fill": "synthmill.services.python.filling",
    "learn": "synthmill.services.python.learning",
    "text_domain": "synthmill.domains.text",
}

if not TYPE_CHECKING:

    def __dir__():
        return sorted({*globals(), *_LAZY})  # A notebook completes these names.

    def __getattr__(name):
        from importlib import import_module

        if name not in _LAZY:
            raise AttributeError(f"module 'synthmill' has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)
