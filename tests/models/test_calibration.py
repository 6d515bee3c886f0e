from collections import Counter

import msgspec
import pytest

from synthmill.domains.text import TEXT
from synthmill.domains.text.checks import reasons
from synthmill.domains.text.checks.checker import TextChecker
from synthmill.domains.text.checks.model import WEIGHTS, Model, Weights
from synthmill.models.text.calibration.fitting import as_file, fit
from synthmill.models.text.calibration.labels import Labelled, label
from synthmill.models.text.calibration.rounds import rounds_of


@pytest.fixture(scope="module")
def rounds():
    # The shipped weights were fitted on lower seeds.
    return [each for seed in range(10**6, 10**6 + 60) for each in rounds_of(seed)]


def test_the_shipped_weights_know_the_features_that_the_code_makes(rounds):
    """It fails if a feature is renamed or added, and the weights are not fitted again."""
    known = msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, Weights])
    uses = Counter()
    for each in map(label, rounds):
        sets = [("coincidence", each.evidence), *(risk[:2] for risk in each.risks)]
        uses.update({(model, name) for model, features in sets for name in features})
    common = [pair for pair, count in uses.items() if count > len(rounds) / 5]
    assert len(common) > 50
    assert [(model, name) for model, name in common if name not in known[model].features] == []


def test_every_trait_has_a_reason_in_words(rounds):
    traits = {trait for each in rounds for trait in each.survey(TextChecker(TEXT)).counts}
    assert len({reasons.reason(trait) for trait in traits}) > 30


def test_fitting_finds_the_harmful_trait_and_the_rate_at_which_it_strikes():
    def made(n):
        has_it, is_wrong = n % 2, n % 4 == 1
        risks = [("trait", {"harmless": 1}, 0.0), ("branch", {"plain": 1}, 0.0)]
        risks += [("alternative", {"far": 1}, 0.0)]
        risks += [("trait", {"harmful": 1}, float(is_wrong))] * has_it
        return Labelled(risks, (0, 0), not is_wrong, {"plain": 1}, False)

    saved = as_file(fit([made(n) for n in range(1600)]))
    model = Model(msgspec.json.decode(saved, type=dict[str, Weights])["trait"])
    harmful, harmless = model([{"harmful": 1, "unknown": 5}, {"harmless": 1}])
    assert harmful == pytest.approx(0, abs=0.3)  # These are the log-odds of an even chance.
    assert harmless < -3
