"""A task as users write it, and the settings that it runs under."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from synthmill.search.program.frames import Table
from synthmill.search.program.language import Cells, Example

MAX_TASK_CHARACTERS = 200_000_000
MAX_ROWS = 5_000_000  # In each of `examples`, `inputs` and `tests`.
MAX_TIMEOUT = 7 * 24 * 3600
MAX_TOP_K = 100
MAX_WORK = 10**12

# When a search ends: at its first program, after a work budget for cheaper ones, or with a proof.
Stop = Literal["first", "improve", "optimal"]
Timeout = Annotated[float, Meta(gt=0, le=MAX_TIMEOUT)]
TopK = Annotated[int, Meta(ge=1, le=MAX_TOP_K)]
Work = Annotated[int, Meta(ge=1, le=MAX_WORK)]


class Task(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    id: str | int | None = None
    examples: Annotated[list[Example], Meta(max_length=MAX_ROWS)] = []
    source: str | None = None  # In place of examples, for a language that has a format of its own.
    sketch: str | None = None  # The program's text, with holes for the search to fill.
    inputs: Annotated[list[Cells], Meta(max_length=MAX_ROWS)] | None = None
    tests: Annotated[list[Example], Meta(max_length=MAX_ROWS)] | None = None
    columns: list[str] | None = None
    references: dict[str, Table] | None = None  # By name. A program may look a key up in one.
    constants: Annotated[list[int | float | str], Meta(max_length=100)] | None = None  # As hints.
    ordered: bool | None = None  # Whether the order of an output table's rows counts.
    partial: bool | None = None  # Whether an output table shows only some of the wanted rows.
    domain: str | None = None
    stop: Stop | None = None
    timeout: Timeout | None = None
    top_k: TopK | None = None
    strategy: str | None = None
    policy: str | None = None
    ranker: str | None = None
    accept: bool | None = None
    max_work: Work | None = None
    disable: Annotated[tuple[str, ...], Meta(max_length=100)] | None = None


class Settings(Struct, frozen=True, kw_only=True):
    """What one task runs under. None leaves the choice to its domain."""

    domain: str | None = None
    stop: Stop | None = None
    timeout: Timeout = 5.0
    top_k: TopK = 1
    strategy: str | None = None
    policy: str | None = None
    ranker: str | None = None
    accept: bool = False  # Whether a program counts as a solution even if it is unconvincing.
    memory: Annotated[int, Meta(ge=1)] = 1024  # Megabytes.
    max_work: Work | None = None  # A budget in counted work, under which a search repeats exactly.
    disable: tuple[str, ...] = ()  # The domain's rules that an ablation switches off.
    library: str | None = None  # The version of a learned library. No task can name one.
