"""The features of each reason for doubt, from which the learned models estimate its hazard."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from math import exp, log, log1p
from typing import NamedTuple
from unicodedata import category

from synthmill.domains.text.checks import boundaries
from synthmill.domains.text.checks.evidence import Evidence
from synthmill.domains.text.checks.model import Features, models
from synthmill.domains.text.checks.traits import BRANCH, Site
from synthmill.domains.text.operators.choices.branching import branches
from synthmill.search.diagnostics.survey import DIFFERS, RARE, Survey, Trait
from synthmill.search.program.expression import NO_OUTPUT, Call, Const, Expr, inputs_of, walk

# The values of these traits are few, and mean the same in every task.
_NAMED_VALUES = "character", "first", "last", "case", "sign", "hour", "rounding", "content"


class Risk(NamedTuple):
    trait: Trait
    model: str  # The name of the model that estimates its hazard.
    features: Features


class Variation(NamedTuple):
    """How one trait varies at one site."""

    seen: Mapping[str | int, int]  # How many examples have each value.
    reached: int  # How many examples reach the site.
    new: Mapping[str | int, int]  # How many of the other rows have each value that is not seen.


def risks(survey: Survey, evidence: Evidence) -> Iterator[Risk]:
    """A risk for each trait that no example has, and for each branch that some row takes."""
    rows, program = len(survey.outputs), survey.support.program.expr
    literals = "".join(str(part.value) for part in walk(program) if isinstance(part, Const))
    new: dict[tuple[Hashable, str], dict[str | int, int]] = defaultdict(dict)
    answered = Counter(trait for row in survey.answered for trait in survey.traits_of(row))
    objections, has_inputs = set(), bool(inputs_of(program))
    context = evidence.context()
    context["new traits"] = log1p(len({t[:2] for t in survey.counts if survey.is_new(t)})) - 2
    # A band that no example has may hide wherever a threshold is still open.
    if unsettled := sum(boundaries.hazards(survey).values()):
        context["open thresholds"] = log1p(4 * unsettled)
    for trait, count in survey.counts.items():
        if trait.name == BRANCH and isinstance(trait.site, Site):
            if left := count - answered[trait]:
                own = evidence.for_rows(trait.site.branch or (), len(survey.answered), count - left)
                yield Risk(trait, "branch", context | own | _extent(left, rows))
        elif not survey.is_new(trait) or isinstance(trait.site, boundaries.Cut):
            continue
        elif isinstance(trait.site, boundaries.End):
            own = {"open end": 1, "beyond": trait.site.beyond, "end of a label": not has_inputs}
            yield Risk(trait, "trait", context | own | _extent(count, rows))
        elif isinstance(trait.site, Site):
            new[trait[:2]][trait.value] = count
        # Alternatives that object to the same rows are one reason for doubt.
        elif (objection := (trait.name, *survey.rows_with(trait))) not in objections:
            objections.add(objection)
            yield Risk(
                trait,
                "alternative",
                context | _of_alternative(survey, trait) | _extent(count, rows),
            )
    for (site, name), values in new.items():
        assert isinstance(site, Site)
        variation = Variation(survey.seen[site, name], survey.reached[site], values)
        shared = context | _of_variation(site, name, variation, rows)
        for value, count in values.items():
            own = _of_value(name, value, variation, literals) | _extent(count, rows)
            yield Risk(Trait(site, name, value), "trait", shared | own)


def hazards(survey: Survey, evidence: Evidence) -> dict[Trait, float]:
    by_model = defaultdict(list)
    for risk in risks(survey, evidence):
        by_model[risk.model].append(risk)
    found = {
        risk.trait: _hazard(odds)
        for name, some in by_model.items()
        for risk, odds in zip(some, models()[name]([each.features for each in some]), strict=True)
    }
    # An unconvincing program is in doubt on all its rows, whatever they are like.
    if evidence.is_unconvincing and not survey.answered:
        for risk in by_model["branch"]:
            share = survey.counts[risk.trait] / len(survey.outputs)
            found[risk.trait] = max(found[risk.trait], share * _hazard(evidence.coincidence))
    return found | boundaries.hazards(survey)


def _hazard(odds: float) -> float:
    return log1p(exp(min(odds, 30)))


def _extent(count: int, rows: int) -> Features:
    return {"rows": log(min(rows, 1000)) / 3 - 1, "share": log(max(count / rows, 0.001)) / 3}


def _of_variation(site: Site, name: str, variation: Variation, rows: int) -> Features:
    seen, reached, new = variation
    return {
        f"role {site.role}": 1,
        f"name {name}": 1,
        f"{name} of {site.role}": 1,
        "examples": log1p(min(reached, 30)) - 1,
        f"{min(reached, 3)} examples": 1,
        "values seen": log(len(seen) or 1),
        # This is the Good-Turing estimate of how often a value is new.
        "values seen once": sum(n == 1 for n in seen.values()) / (sum(seen.values()) or 1),
        "new values": log(len(new)),
        "share of new values": log(max(min(sum(new.values()) / rows, 1), 0.001)) / 3,
    }


def _of_value(name: str, value: str | int, variation: Variation, literals: str) -> Features:
    features: Features = {"rare": value == RARE, "nothing": not value}
    if isinstance(value, int) and (seen := [int(each) for each in variation.seen]):
        side = "above" if value > max(seen) else "below" if value < min(seen) else "between"
        distance = min(abs(value - each) for each in seen)
        features |= {side: 1, f"{name} {side}": 1, "distance": log(distance)}
    if name in _NAMED_VALUES:
        features[f"{name} is {value}"] = 1
    if name == "character" and not str(value).isalnum():
        mark = str(value)[:1]
        features["is a literal"] = mark in literals
        features["is outside ASCII"] = not mark.isascii()
        features[f"is in the category {category(mark)}"] = 1
    return features


def _of_alternative(survey: Survey, trait: Trait) -> Features:
    assert isinstance(trait.site, int)
    (other, gap), best = survey.alternatives[trait.site], survey.support.program
    rows, dearer = survey.rows_with(trait), other.cost - best.cost
    texts = [{text for _, text in branches(each.expr)} for each in (best, other)]
    own, others = _operators(best.expr), _operators(other.expr)
    fails = survey.counts.get(trait._replace(name="fails"), 0) / len(survey.outputs)
    examples = len(survey.support.examples) + len(survey.answered)
    return {
        "differs": trait.name == DIFFERS,
        "gap": log1p(max(gap, 0)) - 2,
        "linear gap": min(max(gap, 0), 60) / 20,
        "place": log1p(trait.site),
        "dearer": log1p(max(dearer, 0)) / 2,
        "cheaper": dearer < 0,
        "examples": log1p(min(examples, 30)) - 1,
        "same branches": texts[0] == texts[1],
        "same operators": own == others,
        "rescues": sum(survey.outputs[row] is NO_OUTPUT for row in rows) / len(rows),
        "fails": fails > 0,
        "share that it fails": fails,
        **{f"adds {name}": 1 for name in others - own},
        **{f"drops {name}": 1 for name in own - others},
        **{f"keeps {name}": 1 for name in own & others},
    }


def _operators(program: Expr) -> set[str]:
    return {part.operator for part in walk(program) if isinstance(part, Call)}
