"""The states of the guided searches' nodes."""

from typing import NamedTuple

from msgspec import Struct

from synthmill.domains.intlists.space import Prefix


class PrefixBatch(Struct, frozen=True, gc=False, tag=True):
    """The branch search's state: prefixes of one length, the likeliest first."""

    statements: int
    rows: bytes  # A float32 matrix. Each row is a negative log-probability, and then places.
    is_swept: bool = False  # True once the kernel has swept them, so that only scoring is left.


class PenaltyRange(Struct, frozen=True, gc=False, tag=True):
    """The prior search's state: the programs of one length with a penalty in some range."""

    length: int
    stage: int  # Each stage has several times as many programs as the one before.
    # One for each kind of statement, from the priors. Empty at the root.
    surprisals: tuple[int, ...]
    cursor: tuple[int, ...] = ()


Step = tuple[int, int]  # A kind of statement to undo, and for a join the bank's term.
# A priority, the part of it that the steps cost, the steps back from the outputs, and how many of
# the bank's terms the spec has been joined with.
OpenSpec = tuple[float, float, tuple[Step, ...], int]


class OpenSpecs(Struct, frozen=True, gc=False, tag=True):
    """The bidirectional search's whole state. Any process can build its bank again from this."""

    priority: float
    capacity: int  # How many terms the bank may hold.
    work: int = 0  # What it has done so far, which decides how far the bank has grown.
    specs: tuple[OpenSpec, ...] = ((0.0, 0.0, (), 0),)


State = Prefix | PrefixBatch | PenaltyRange | OpenSpecs


class Proposal(NamedTuple):
    """A node as a guided search yields it. `SteeredSpace` makes a speculative `Node` of it."""

    state: State
    chosen: int  # How many statements are chosen.
    length: int  # The length of the shortest program that it may lead to.
    priority: float  # Lower goes first. It is about the log of the work to be done before it.
