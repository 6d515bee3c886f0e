"""A team's keys in Redis. Each piece of news stands alone, so a lost one loses only time."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from synthmill.search.core.budget import Reason
from synthmill.search.core.task import Settings
from synthmill.search.parallel.portions import Portion
from synthmill.workers.sharing.state import SearchKeys


class TaskDescriptor(Struct):
    """Everything that a helper needs."""

    settings: Settings  # Their timeout is the time that the owner had left.
    task: msgspec.Raw


class News(Struct):
    """One process's state in one of the task's searches."""

    number: int  # The search's place among them.
    digest: str  # Of its key.
    offers: list[tuple[str, float]]  # The cheapest programs that it knows, with their costs.
    proofs: list[tuple[Portion, float]]
    work: float = 0  # A helper's own. The owner gives the whole team's.
    beat: int = 0  # From a helper. It changes for as long as the process lives.
    roster: list[str] = []  # From the owner: the helpers that have a portion, in order.
    counts: tuple[float, ...] = ()  # From a helper, for the result's statistics.
    is_searching: bool = False  # From a helper: whether it can take a portion.
    has_left: bool = False


class Ending(Struct):
    """What one of the owner's searches gave."""

    number: int
    digest: str
    programs: list[str]
    reason: Reason
    bound: float


class TeamState(SearchKeys):
    """Every method may raise RedisError."""

    def open(self, descriptor: TaskDescriptor, ttl_seconds: float) -> None:
        with self._redis.pipeline() as transaction:
            transaction.hset(self.key("state"), "task", msgspec.json.encode(descriptor))
            transaction.hset(self.key("state"), "is_open", "1")
            transaction.pexpire(self.key("state"), round(ttl_seconds * 1000))
            transaction.execute()

    def descriptor(self) -> TaskDescriptor | None:
        found = self._redis.hget(self.key("state"), "task")
        return msgspec.json.decode(found, type=TaskDescriptor) if found else None

    def lead(self, news: News, endings: Sequence[Ending], ttl: float) -> dict[str, News] | None:
        """Gives the owner's news, and returns each helper's. None if Redis has lost the task."""
        fields = {f"ending {each.number}": each for each in endings} | {"owner": news}
        with self._redis.pipeline() as transaction:
            transaction.hget(self.key("state"), "is_open")
            transaction.hgetall(self.key("news"))
            for name, value in fields.items():
                transaction.hset(self.key("state"), name, msgspec.json.encode(value))
            transaction.pexpire(self.key("state"), round(ttl * 1000))
            is_open, helpers, *_ = transaction.execute()
        if not is_open:
            return None
        return {name: msgspec.json.decode(own, type=News) for name, own in helpers.items()}

    def forget(self, helpers: Sequence[str]) -> None:
        self._redis.hdel(self.key("news"), *helpers)

    def follow(self, name: str, news: News, ttl: float) -> News | None:
        """Gives a helper's news, and returns the owner's. None if there is no owner any more."""
        if not (owners := self._redis.hget(self.key("state"), "owner")):
            return None
        with self._redis.pipeline() as transaction:
            transaction.hset(self.key("news"), name, msgspec.json.encode(news))
            transaction.pexpire(self.key("news"), round(ttl * 1000))
            transaction.execute()
        return msgspec.json.decode(owners, type=News)

    def ending(self, number: int) -> Ending | None:
        found = self._redis.hget(self.key("state"), f"ending {number}")
        return msgspec.json.decode(found, type=Ending) if found else None
