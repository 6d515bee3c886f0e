"""A domain is all that the engine knows of one kind of synthesis task."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from synthmill.search.core.instance import Instance
from synthmill.search.core.networks import Model
from synthmill.search.core.policy import Policy
from synthmill.search.core.ranker import Ranker
from synthmill.search.core.solver import Run, Solver
from synthmill.search.core.task import Settings, Stop, Task

NO_POLICY, WRITTEN_RANKER = "none", "written"  # Every domain can run with these.


class PolicyFactory(NamedTuple):
    """Makes a policy for one task, from its settings and the loaded `model`, or None."""

    make: Callable[[Settings, Any], Any]
    model: Model | None = None
    strategies: Collection[str] = ()  # Those that mean nothing without this policy.
    keeps_optimality: bool = True  # If not, it is left out when a task asks for `stop: optimal`.


class RankerFactory(NamedTuple):
    """Makes a ranker for one task, from its settings and the loaded `model`, or None."""

    make: Callable[[Settings, Any], Any]
    model: Model | None = None


Factory = PolicyFactory | RankerFactory
UNGUIDED = PolicyFactory(lambda *_: Policy())
BY_COST = RankerFactory(lambda *_: Ranker())


@dataclass(frozen=True, eq=False)
class Domain:
    """In `solvers`, `stops`, `policies` and `rankers`, the first is the default."""

    name: str
    load: Callable[[Task], Instance]  # Raises InvalidTask, with a message for the task's author.
    solvers: Mapping[str, Solver]  # By the names that `--strategy` takes.
    stops: Sequence[Stop] = ("first",)  # Those that its solvers honour.
    policies: Mapping[str, PolicyFactory] = field(default_factory=dict)
    rankers: Mapping[str, RankerFactory] = field(default_factory=dict)
    # By target. Each takes a restored program and gives code, or raises CannotExport.
    exporters: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    # From an answer's saved form to what `synthmill.load` gives, an object whose `domain` is this
    # one's name. Raises ValueError.
    restore: Callable[[Mapping[str, Any]], Any] | None = None
    detect: Callable[[Task], bool] | None = None  # Whether a task that names no domain is its own.
    warm_up: Callable[[Run], object] | None = None  # Loads what is slow to load, off the clock.
    # The same for code that only hard tasks need. A worker and `synthmill warm` call it ahead.
    compile: Callable[[Run], object] | None = None
    rules: Collection[str] = ()  # Those that its solvers skip if `Run.disabled` names them.

    @property
    def models(self) -> list[Model]:
        factories: list[Factory] = [*self.policies.values(), *self.rankers.values()]
        return list(dict.fromkeys(each.model for each in factories if each.model))


class CannotExport(ValueError):
    """The target can't do what the program does."""
