"""What a domain needs in order to offer `--strategy beam`."""

from collections.abc import Generator
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from synthmill.search.core.domain import Domain, PolicyFactory
from synthmill.search.core.networks import BEAM, GENERATOR, generator_model
from synthmill.search.core.solver import Outcome, Run
from synthmill.search.core.task import Settings
from synthmill.search.program.expression import Expr

RULES = "masks", "execution"


def generator_policy(domain: str, home: Path | None = None) -> PolicyFactory:
    """`home` is the folder under which the domain ships its weights, if it does."""
    model = generator_model(domain, home)
    return PolicyFactory(_loaded, model, strategies=(BEAM,), keeps_optimality=False)


def with_generator(
    asked: Settings, domain: Domain, has_sketch: bool, has_library: bool
) -> Settings:
    """A beam and its generator serve only each other, and fill no sketch's holes."""
    if GENERATOR not in domain.policies:
        return asked
    defaults = (name for name in domain.solvers if not (has_library and name == BEAM))
    default = BEAM if asked.policy == GENERATOR else next(defaults, BEAM)
    strategy = asked.strategy if asked.strategy in domain.solvers else default
    if strategy == BEAM and asked.policy in (None, GENERATOR) and not has_sketch:
        return replace(asked, strategy=BEAM, policy=GENERATOR)
    policy = None if asked.policy == GENERATOR else asked.policy
    return replace(asked, strategy=None if strategy == BEAM else strategy, policy=policy)


def _loaded(_: object, generator: Any) -> Any:
    import_module("synthmill.search.decoding.solver")  # This is before the task's clock starts.
    return generator


def beam(instance: Any, run: Run) -> Generator[Expr, None, Outcome]:
    """A solver for examples in an enumerated language, whose policy is its generator."""
    from synthmill.search.decoding.solver import BeamSearch  # NumPy is slow to import.

    search = BeamSearch(instance.language, instance.problem(run), run.policy)
    return search.solve(run, instance.dataset.inputs)
