"""Languages that users define, as annotated Python functions."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from synthmill.domains.custom.language import CustomLanguage
from synthmill.search.core.domain import Domain, PolicyFactory
from synthmill.search.core.solver import Solver
from synthmill.search.decoding import strategy
from synthmill.search.pipeline import enumerated
from synthmill.search.pipeline.loading import example_loader
from synthmill.search.program.program import Program


def custom_domain(
    language: CustomLanguage,
    solvers: Mapping[str, Solver],
    policies: Mapping[str, PolicyFactory] = enumerated.POLICIES,
) -> Domain:
    options = replace(
        enumerated.OPTIONS,
        explain=lambda own, _: own.why_unreachable(),
        user_fault=(
            f"a program that was found for {language.name} fails an example that its search was "
            "shown. Either an operator gave two results for the same arguments, which the "
            "language's check() may show, or a strategy of your own yielded that program"
        ),
    )

    return Domain(
        language.name,
        example_loader(language, options, f"{__name__}.sketches:CustomSketcher", language.for_task),
        solvers,
        stops=enumerated.STOPS,
        policies=policies,
        restore=partial(Program.from_json, language),
        warm_up=enumerated.warm_up,
        rules=(*enumerated.RULES, *strategy.RULES),
    )
