"""The policy that makes an enumeration take the likeliest programs first."""

from typing import Any

from synthmill.search.core.policy import Policy
from synthmill.search.core.space import Problem, Space
from synthmill.search.enumeration.pcfg.counts import Counts


class PcfgPolicy(Policy):
    def __init__(self, counts: Counts) -> None:
        self._counts = counts

    def steer(self, space: Space[Any], problem: Problem) -> Space[Any]:
        from synthmill.search.enumeration.pcfg.costs import with_pcfg_costs
        from synthmill.search.enumeration.space import EnumerativeSpace  # NumPy is slow to import.

        assert isinstance(space, EnumerativeSpace)
        return space.with_costs(
            lambda own, rules, _: with_pcfg_costs(self._counts, own.symbol, rules)
        )
