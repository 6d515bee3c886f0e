"""The settings that a batch gives its tasks."""

from typing import Any

from msgspec.structs import replace

from synthmill.search.core.budget import WORK_A_SECOND
from synthmill.search.core.task import MAX_TIMEOUT, Settings, Timeout

_LEAST_SECONDS, _SLOWEST = 60, 20  # A work budget's timeout allows for so slow a machine.


class Defaults(Settings, frozen=True, kw_only=True):
    """A batch's settings. A task's own fields override them."""

    max_timeout: Timeout | None = None
    # Stored jobs have these two names for each domain's own choice, and every release reads them.
    policy: str | None = "neural"
    ranker: str | None = "learned"

    def opened(self) -> "Defaults":
        """The same settings, with None in place of those two names."""
        policy = None if self.policy == "neural" else self.policy
        return replace(
            self, policy=policy, ranker=None if self.ranker == "learned" else self.ranker
        )

    def within(self, memory: int, max_timeout: float | None) -> "Defaults":
        """These, held to an operator's caps."""
        lowest = min(filter(None, [self.max_timeout, max_timeout]), default=None)
        return replace(self, memory=min(self.memory, memory), max_timeout=lowest)


def with_timeout(given: dict[str, Any], least: float = 0) -> dict[str, Any]:
    """Settings that give a work budget and no timeout get one that only guards against a hang."""
    seconds = _LEAST_SECONDS + _SLOWEST * given.get("max_work", 0) // WORK_A_SECOND
    timeout = float(min(max(seconds, least), MAX_TIMEOUT))
    return {"timeout": timeout} | given if "max_work" in given else given
