"""Decides what a task really runs with, from what it asks for and what its domain offers."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from synthmill.search.core.domain import NO_POLICY, WRITTEN_RANKER, Domain
from synthmill.search.core.task import Settings, Stop
from synthmill.search.decoding.strategy import with_generator
from synthmill.search.pipeline.libraries import domain_of, with_library


def resolve(asked: Settings, domain: Domain, has_sketch: bool = False) -> Settings:
    """Fills in the open settings, and replaces those that the domain can't honour.

    One batch may hold tasks of several domains, so such a setting is no error. The result records
    what ran in its place.
    """
    asked = with_generator(asked, domain, has_sketch, domain_of(asked.library or "") == domain.name)
    policy = _choose(asked.policy, domain.policies, NO_POLICY)
    needs_proof = asked.stop == "optimal"
    if needs_proof and policy in domain.policies and not domain.policies[policy].keeps_optimality:
        policy = NO_POLICY
    # Some strategies are a way to use one policy. They may cut branches, and then prove nothing.
    owners = {name: own for own, each in domain.policies.items() for name in each.strategies}
    if asked.strategy in domain.solvers and not (asked.strategy in owners and policy == NO_POLICY):
        strategy, policy = asked.strategy, owners.get(str(asked.strategy), policy)
    else:
        usable = (n for n in domain.solvers if n not in owners or owners[n] == policy)
        strategy = next(name for name in usable if not (needs_proof and name in owners))
    # The sketch solver proves no program the cheapest, whatever the domain's own solvers can do.
    stops: Sequence[Stop] = ("improve", "first") if has_sketch else domain.stops
    resolved = replace(
        asked,
        domain=domain.name,
        stop=asked.stop if asked.stop in stops else stops[0],
        strategy=strategy,
        policy=policy,
        ranker=_choose(asked.ranker, domain.rankers, WRITTEN_RANKER),
        disable=tuple(sorted(rule for rule in domain.rules if rule in asked.disable)),
    )
    return with_library(resolved, asked, domain, has_sketch)


def _choose(asked: str | None, offered: Iterable[str], plain: str) -> str:
    names = [*offered, plain]
    return names[0] if asked is None else asked if asked in names else plain
