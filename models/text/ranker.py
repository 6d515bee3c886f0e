"""The learned ranker's network."""

from random import Random
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from synthmill.domains.text.ranking.features import (
    IS_WRITTEN_BEST,
    MOST_WORDS,
    PROBE_COUNT,
    WIDTH,
    WORDS,
    WRITTEN_GAP,
)
from synthmill.domains.text.ranking.learned import COST_PER_NAT
from synthmill.models.network import layers
from synthmill.models.text.corpus import FromCorpus
from synthmill.models.text.pools import Pool, pools_of

_POOLS = 64  # The batch size.
_MEMBERS, _WORD_CODE, _HIDDEN = 12, 16, 32  # The network is an ensemble of small members.
_FAR = 1e4  # Masked entries get minus this.
# Generated tasks differ from users' tasks. So the network only corrects the written score, by a
# bounded amount with an L1 penalty, and the written ranker's best has a head start in log-odds.
_MOST_CORRECTION, _PRICE, _HEAD_START = 1.5, 0.03, 0.5
_DROPOUT = 0.2  # It applies to the inputs, so that no member relies on any one feature.
_KNEE = 40  # Past this gap in the written score, more of it counts for less.


def _head_start(features: Tensor) -> Tensor:
    """The log-odds that are added to the written ranker's best. Few probes are weaker evidence."""
    probes = (features[:, PROBE_COUNT, None].exp() - 1).clamp(min=1)
    return _HEAD_START * (1 + 1 / probes) * features[:, IS_WRITTEN_BEST, None]


class PoolRanker(FromCorpus[Pool]):
    """Ranks the programs that fit a text task's examples.

    It gives each program the log-odds that it is the one meant, among the others. It learns by a
    max-margin loss from the programs that the unguided search finds for generated tasks, on short
    columns and on long, messy ones: the one that is right on the most unseen rows must outrank the
    rest. The validation figures count only the tasks that have several programs.
    """

    steps = 3_500
    tasks_a_step = 8
    trace = staticmethod(pools_of)
    questions = "features"
    arrays: ClassVar = {
        "features": (np.float32, (None, WIDTH)),
        "words": (np.int64, (None, MOST_WORDS)),
    }

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(WORDS, _WORD_CODE, padding_idx=0)
        nn.init.zeros_(self.words.weight)
        self.dropout = nn.Dropout(_DROPOUT)
        self.members = nn.ModuleList(
            nn.Sequential(layers(WIDTH + _WORD_CODE, _HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, 1))
            for _ in range(_MEMBERS)
        )
        self.sharpness = nn.Parameter(torch.zeros(()))

    def forward(self, features: Tensor, words: Tensor) -> Tensor:
        merit = self._merits(features, words)[0].mean(1, keepdim=True)
        return merit * self.sharpness.exp() + _head_start(features)

    def _merits(self, features: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """Each member's merit for each program, and its correction before that is bounded."""
        codes = self.words(words.clamp(0, WORDS - 1)).sum(1)
        inputs = self.dropout(torch.cat([features, codes], 1))
        raw = torch.cat([member(inputs) for member in self.members], 1).float()
        corrections = _MOST_CORRECTION * torch.tanh(raw / _MOST_CORRECTION)
        gap = features[:, WRITTEN_GAP, None].exp() - 1
        return corrections - _KNEE / COST_PER_NAT * (gap / _KNEE).log1p(), raw

    def draw(self, seed: int) -> list[Pool]:
        return Random(seed).choices(self.corpus, k=_POOLS)

    def assess(self, batch: list[Pool]) -> dict[str, Tensor]:
        merged = self.merge([pool.request for pool in batch])
        features, words = self.tensor(merged["features"]), self.tensor(merged["words"])
        with torch.autocast("cpu", enabled=False):  # Autocast is slow where sizes vary.
            merits, raw = self._merits(features, words)
        right = self.tensor(np.concatenate([pool.right for pool in batch]))
        sizes = self.tensor([len(pool.right) for pool in batch])
        places = torch.arange(int(sizes.max()), device=sizes.device)
        is_real = (places < sizes[:, None])[..., None]
        rows = (sizes.cumsum(0) - sizes)[:, None] + places * is_real[..., 0]
        merits, shares = (t[rows].masked_fill(~is_real, -_FAR) for t in (merits, right[:, None]))
        is_best = shares == shares.amax(1, keepdim=True)
        best, other = (merits.masked_fill(mask, -_FAR).amax(1) for mask in (~is_best, is_best))
        # This term fits only the scale, so that a gap in merit can be read as log-odds.
        merit = merits.detach().mean(2, keepdim=True)
        chances = (merit * self.sharpness.exp()).log_softmax(1)
        surprise = -chances.masked_fill(~is_best, -_FAR).logsumexp(1)
        odds = chances + _head_start(features)[rows]
        chosen = shares.gather(1, odds.argmax(1, keepdim=True))
        return {
            "loss": ((1 + other - best).relu() + surprise).mean() + _PRICE * raw.abs().mean(),
            "share of tasks right": (chosen == 1).float().mean(),
            "share right by the written ranker": (shares[:, 0] == 1).float().mean(),
        }
