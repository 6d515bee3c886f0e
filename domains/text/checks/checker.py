"""The text domain's `RowChecker`, which joins its traits to the learned models."""

from collections.abc import Sequence

from synthmill.domains.text.checks import boundaries, reasons
from synthmill.domains.text.checks.evidence import Evidence
from synthmill.domains.text.checks.risks import hazards
from synthmill.domains.text.checks.traits import TextTraits
from synthmill.domains.text.operators.caches import cached
from synthmill.domains.text.operators.choices.blanks import guard_blanks
from synthmill.domains.text.solver.context import RankedLanguage
from synthmill.search.diagnostics.checks import RowChecker
from synthmill.search.diagnostics.evidence import Support
from synthmill.search.diagnostics.survey import Survey, Trait, TraitReader
from synthmill.search.program.expression import Expr, Row

_evidence = cached(2)(Evidence)


class TextChecker(RowChecker):
    is_calibrated = True

    def __init__(self, language: RankedLanguage) -> None:
        self._language = language

    def traits(self, program: Expr) -> TraitReader:
        return TextTraits(self._language, program)

    def inspect(self, survey: Survey) -> None:
        boundaries.add_doubts(survey)

    def hazards(self, survey: Survey) -> dict[Trait, float]:
        return hazards(survey, self.evidence(survey.support))

    def reason(self, trait: Trait) -> str:
        return reasons.reason(trait)

    def must_ask(self, trait: Trait) -> bool:
        """A missing output, or a century that is only a guess, never passes unnoticed."""
        return trait.name in ("no key", "content", "century")

    def objection(self, support: Support) -> str | None:
        evidence = self.evidence(support)
        return reasons.objection(evidence) if evidence.is_unconvincing else None

    def finish(self, program: Expr, examples: Sequence[Row], rows: Sequence[Row]) -> Expr:
        return guard_blanks(self._language, program, examples, rows)

    def evidence(self, support: Support) -> Evidence:
        return _evidence(support, self._language.ranker)
