"""One shared search's keys in Redis, and the requests that change them."""

import struct
from contextlib import suppress
from hashlib import blake2b
from importlib.resources import files
from typing import Any

import msgspec
from msgspec import Struct
from redis import Redis, RedisError

from synthmill.search import VERSION
from synthmill.search.core.frontier import Entry
from synthmill.search.core.task import Settings
from synthmill.search.program.expression import Row

# In the order in which `exchange.lua` unpacks them. The last is only a team's.
_KEYS = "state open bounds leases programs seen helpers took_part speculative news"
_EXCHANGE = files(__package__).joinpath("exchange.lua").read_text("utf-8")


class SearchDescriptor(Struct):
    """Everything that a helper needs to build the same space as the owner."""

    settings: Settings  # Their timeout is the time that the owner had left.
    inputs: tuple[Row, ...]
    outputs: tuple[Any, ...]
    probes: tuple[Row, ...]
    weights: tuple[float, ...]
    sample: tuple[Row, ...]


class KeyHash(Struct):
    """A node's key for finding duplicates (see `Space.key`) as hashes, with the node's cost."""

    work: str
    variant: str
    cost: int

    @classmethod
    def of(cls, entry: Entry) -> "KeyHash | None":
        _, _, node, key = entry
        return key and cls(_hash(key[0]), _hash(key[1]), node.cost)


class NodeRecord(Struct):
    """A node as Redis stores it. A sorted set orders by one number, and breaks ties by text."""

    score: float
    tie: str
    bound: int
    text: str
    key: KeyHash | None

    @classmethod
    def of(cls, entry: Entry) -> "NodeRecord":
        order, _, node, _ = entry
        text = msgspec.json.encode((order, node)).decode()
        return cls(order[0], _sortable(order[1]), node.bound, text, KeyHash.of(entry))


class Request(Struct, kw_only=True):
    """One exchange, as `exchange.lua` reads it."""

    worker: str
    is_owner: bool
    exchanges: int  # How many exchanges this process has made.
    lease_token: str  # The token of the lease that this work was done under, or "".
    token: str  # For the next lease.
    take: int  # How many nodes to lease.
    nodes: list[NodeRecord]  # These replace the nodes that were leased.
    speculative: list[str]  # These go to the process that makes the next exchange.
    expanded_keys: list[KeyHash]
    programs: list[str]
    programs_known: int
    limit: int
    keep: int
    counts: list[int]  # The nodes, candidates and policy calls since the last exchange.
    most_bytes: int
    lease_milliseconds: int
    ttl_milliseconds: int


class Reply(Struct, array_like=True):
    accepted: bool  # False if the lease was taken back, or there is no room for the nodes.
    leased: list[str]
    programs: list[str]  # The programs that this process didn't have yet.
    lowest_bound: float  # Of the open and the leased nodes.
    next_open: str  # The first node that is left open, or "".
    nodes: int
    helpers: int
    helpers_ever: int
    expanded: int  # This and the next two are totals over all helpers.
    candidates: int
    policy_calls: int
    taken_back: int
    speculative: list[str]


class SearchKeys:
    """One search's keys in Redis."""

    def __init__(self, redis: Redis, search: str) -> None:
        self.search = search
        self._redis = redis
        self._keys = list(map(self.key, _KEYS.split()))

    def key(self, name: str) -> str:
        """It has the engine's version, since another version's nodes may mean something else."""
        return f"synthmill:search:{VERSION}:{{{self.search}}}:{name}"

    def erase(self) -> None:
        with suppress(RedisError):  # The keys then expire.
            self._redis.unlink(*self._keys)


class SharedSearchState(SearchKeys):
    """A frontier in Redis. Every method but `erase` may raise RedisError."""

    def __init__(self, redis: Redis, search: str) -> None:
        super().__init__(redis, search)
        self._exchange = redis.register_script(_EXCHANGE)

    def open(self, descriptor: SearchDescriptor, ttl_seconds: float) -> None:
        with self._redis.pipeline() as transaction:
            transaction.hset(self._keys[0], "descriptor", msgspec.json.encode(descriptor))
            transaction.hset(self._keys[0], "shape", "0 0 0 0")
            transaction.pexpire(self._keys[0], round(ttl_seconds * 1000))
            transaction.execute()

    def descriptor(self) -> SearchDescriptor | None:
        found = self._redis.hget(self._keys[0], "descriptor")
        return msgspec.json.decode(found, type=SearchDescriptor) if found else None

    def exchange(self, request: Request) -> Reply | None:
        """Returns None if Redis has lost the frontier, or any part of it."""
        reply = self._exchange(self._keys, [msgspec.json.encode(request)])
        return msgspec.convert(reply, Reply, strict=False) if reply else None


def _hash(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=16).hexdigest()


def _sortable(number: float) -> str:
    """Sixteen digits whose order as text is that of the numbers."""
    (bits,) = struct.unpack(">Q", struct.pack(">d", number + 0.0))
    return f"{bits ^ (2**64 - 1 if bits >> 63 else 2**63):016x}"
