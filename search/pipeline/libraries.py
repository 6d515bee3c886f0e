"""Which searches use the library that their settings name.

Settings name a library by its version: its domain, a hyphen, and a digest of its content. So a
task's settings can be resolved and recorded by a process that doesn't have the library.
"""

from msgspec.structs import replace

from synthmill.search.core.domain import NO_POLICY, Domain
from synthmill.search.core.networks import BEAM
from synthmill.search.core.task import Settings

NETWORK_POLICY = "neural"  # The library's recognition network, if it has one.


def domain_of(version: str) -> str:
    return version.rpartition("-")[0]


def can_learn(domain: Domain, strategy: str | None = None) -> bool:
    """A library serves only bottom-up enumeration. The strategy is by default the domain's own."""
    from synthmill.search.pipeline.enumerated import Enumerate  # Text tasks need none of it.

    own = (name for name in domain.solvers if name != BEAM)  # With a library, that is no default.
    return isinstance(domain.solvers[strategy or next(own, BEAM)], Enumerate)


def with_library(resolved: Settings, asked: Settings, domain: Domain, has_sketch: bool) -> Settings:
    """A library has costs of its own, so it yields to a proof of `optimal` and to other costs.

    The sketch solver fills holes from banks of its own, which have only the language's operators.
    """
    if not asked.library:
        return resolved
    is_wanted = resolved.stop != "optimal" and resolved.policy == NO_POLICY and not has_sketch
    is_own = domain_of(asked.library) == domain.name and can_learn(domain, resolved.strategy)
    if not (is_own and is_wanted):
        return replace(resolved, library=None)
    return replace(resolved, policy=NO_POLICY if asked.policy == NO_POLICY else NETWORK_POLICY)
