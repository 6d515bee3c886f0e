"""What a task comes to."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType, field

Status = Literal[
    "solved", "unconvincing", "conflict", "unsolvable", "timeout", "invalid", "failed", "cancelled"
]


class Answer(Struct):
    text: str
    cost: int
    program: dict[str, Any]


class Tests(Struct):
    passed: int
    total: int


class Doubt(Struct, gc=False):
    row: int
    reason: str
    alternatives: list[Any]
    similar: list[int] = []  # The other rows that an answer for this one would settle.


class Stats(Struct):
    seconds: float = 0.0
    nodes: int = 0
    candidates: int = 0
    policy_calls: int = 0
    workers: int = 1
    cpu_seconds: float = 0.0
    work: int = 0
    first_seconds: float | None = None  # Until the first program.
    stopped_by: Literal["finished", "time", "work", "memory"] | None = None


class Result(Struct, kw_only=True):
    id: str = ""
    status: Status
    message: str | UnsetType = UNSET
    domain: str | None = None
    programs: list[Answer] = []
    optimal: bool = False
    proved: bool = False  # For all inputs, against a logical specification.
    outputs: list[Any] | None = None
    confidence: float | None = None  # The estimated probability that all the outputs are right.
    doubtful: list[Doubt] | None = None
    suspects: list[int] | UnsetType = UNSET
    implied: list[Any] | UnsetType = UNSET
    tests: Tests | UnsetType = UNSET
    stats: Stats = field(default_factory=Stats)
    settings: dict[str, Any] = {}
