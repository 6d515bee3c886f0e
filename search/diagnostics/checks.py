"""What a domain may offer for checking its outputs, and the examples that people typed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from synthmill.search.core.solver import Outcome
from synthmill.search.diagnostics.evidence import Support
from synthmill.search.diagnostics.survey import Survey, Trait, TraitReader
from synthmill.search.program.expression import Expr, Row, Term
from synthmill.search.program.language import Example, Language

AS_PLAIN = 1  # A program that costs this much more than another is about as simple.


class Fit(NamedTuple):
    """The programs that fit a task's examples, and what the diagnostics need of their search."""

    programs: list[Term]  # Best first.
    outcome: Outcome
    optimal: bool
    shown: Sequence[int] = ()  # The examples that the solver last had to fit.
    # Gives the other programs that fit, best first, each with how much worse it scores. They are
    # verified only as they are taken, since a task may have millions of examples.
    others: Callable[[], Iterable[tuple[Term, float]]] = tuple
    sample: Sequence[Row] = ()

    def support(self, language: Language, examples: Sequence[Example]) -> Support:
        return Support(language, self.programs[0], examples, self.shown, self.sample)


class RowChecker(ABC):
    """Says how far to trust a program, and on which rows. The language's rows must be hashable."""

    is_calibrated = False  # Whether its hazards are good enough to report a `confidence`.

    @abstractmethod
    def traits(self, program: Expr) -> TraitReader:
        """Returns a function that describes how the program behaves on a row."""

    def inspect(self, survey: Survey) -> None:  # noqa: B027
        """May add reasons for doubt that depend on the examples too, with `Survey.object`."""

    @abstractmethod
    def hazards(self, survey: Survey) -> dict[Trait, float]:
        """For each reason for doubt, minus the logarithm of the chance that it does no harm.

        It is asked again after each `Survey.answer`.
        """

    @abstractmethod
    def reason(self, trait: Trait) -> str:
        """Why a row with this trait is in doubt, in words for users."""

    def must_ask(self, trait: Trait) -> bool:
        """Whether a reason for doubt is asked about however small its hazard is."""
        return False

    def objection(self, support: Support) -> str | None:
        """Says what seems to be missing, if the program most likely fits by coincidence."""
        return None

    def finish(self, program: Expr, examples: Sequence[Row], rows: Sequence[Row]) -> Expr:
        """The program as users get it, once it is known which rows it will meet."""
        return program


class OutlierDetector(Protocol):
    """Tells a typo in an example from a special case. The language's rows must be hashable."""

    def suspects(self, support: Support) -> Iterable[int]:
        """The indexes of the examples that the program may only fit by a contortion."""

    def is_slip(self, typed: Any, meant: Any) -> bool:
        """Whether one output is so near another as to be a typo for it."""
