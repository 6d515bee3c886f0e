"""Fits the models to recorded rounds, by maximum likelihood.

Each reason for doubt has a hazard, and a column is right with the chance that none of them strikes,
as in a noisy-or. That calibrates the confidence. A second loss moves a wrong column's hazard to
the traits whose rows are the wrong ones, so that a question finds the mistake.
"""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import msgspec
import torch
from torch import FloatTensor, LongTensor, Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, softplus

from synthmill.domains.text.checks.model import Features, Weights
from synthmill.models.text.calibration.labels import Labelled

_HAZARDS = "trait", "alternative", "branch"
_MEMBERS, _HIDDEN, _DROPOUT = 4, 16, 0.2
_STEPS, _BATCHES, _RATE = 1600, 32, 0.02
_DECAY = 2.0  # The weight of the squares of all the weights, against the loss of all the rounds.
_POINTING = 0.3  # The weight of the second loss.
_FEWEST_USES = 10  # A feature that fewer rounds have gets no weight.


class _Bags(NamedTuple):
    """Sets of features, as `nn.EmbeddingBag` takes them."""

    indexes: Tensor
    offsets: Tensor
    values: Tensor


class _Network(nn.Module):
    """The trainable twin of `Model`."""

    def __init__(self, by_round: Sequence[Sequence[Features]], bias: float) -> None:
        super().__init__()
        uses = Counter(name for some in by_round for name in set().union(*some))
        names = ["bias", *sorted(name for name, count in uses.items() if count >= _FEWEST_USES)]
        self._index = {name: index for index, name in enumerate(names)}
        self.first = nn.EmbeddingBag(len(names), 1 + _HIDDEN, mode="sum")
        self.output = nn.Parameter(torch.randn(_HIDDEN) / 4)
        with torch.no_grad():
            self.first.weight.normal_(0, 0.1)[:, 0] = 0
            self.first.weight[0, 0] = bias

    def bags(self, batch: Sequence[Features]) -> _Bags:
        indexes, offsets, values = list[int](), [], list[float]()
        for features in batch:
            known = {self._index[n]: value for n, value in features.items() if n in self._index}
            offsets.append(len(indexes))
            indexes += [0, *known]
            values += [1, *known.values()]
        return _Bags(LongTensor(indexes), LongTensor(offsets), FloatTensor(values))

    def forward(self, bags: _Bags) -> Tensor:
        units = self.first(*bags)
        odds: Tensor = units[:, 0] + dropout(units[:, 1:].relu(), _DROPOUT) @ self.output
        return odds

    def size(self) -> Tensor:
        return self.first.weight[1:].square().sum() + self.output.square().sum()

    def weights(self) -> Weights:
        rows = self.first.weight.tolist()
        return Weights(dict(zip(self._index, rows, strict=True)), self.output.tolist())


class _Batch:
    def __init__(self, rounds: Sequence[Labelled], networks: dict[str, _Network]) -> None:
        self._networks = networks
        found = {
            name: [
                (n, *risk[1:])
                for n, each in enumerate(rounds)
                for risk in each.risks
                if risk[0] == name
            ]
            for name in _HAZARDS
        }
        self._bags = {name: networks[name].bags([f for _, f, _ in found[name]]) for name in found}
        self._round = torch.tensor([n for some in found.values() for n, _, _ in some])
        self._wrong = torch.tensor([share for some in found.values() for _, _, share in some])
        self._known = torch.tensor([each.known for each in rounds]).T + 1e-4
        self._is_right = torch.tensor([each.is_right for each in rounds])
        self._evidence = networks["coincidence"].bags([each.evidence for each in rounds])
        self._is_coincidence = torch.tensor([float(each.is_coincidence) for each in rounds])

    def loss(self) -> Tensor:
        """The sum over the batch's rounds."""
        odds = torch.cat([self._networks[name](bags) for name, bags in self._bags.items()])
        hazards = softplus(odds)
        total = self._known[0].index_add(0, self._round, hazards)
        on_wrong_rows = self._known[1].index_add(0, self._round, hazards * self._wrong)
        if_wrong = -(-(-total).expm1()).log() - _POINTING * (on_wrong_rows / total).log()
        coincidence = binary_cross_entropy_with_logits(
            self._networks["coincidence"](self._evidence), self._is_coincidence, reduction="sum"
        )
        return torch.where(self._is_right, total, if_wrong).sum() + coincidence


def fit(rounds: Sequence[Labelled]) -> dict[str, Weights]:
    """Each model is the mean of an ensemble, since single fits differ much on unusual rows."""
    members = [_fit_once(rounds, seed) for seed in range(_MEMBERS)]
    return {name: _mean([member[name] for member in members]) for name in members[0]}


def _mean(members: Sequence[Weights]) -> Weights:
    """The model whose log-odds are the mean of theirs. It has all their hidden units."""
    features = {}
    for name in members[0].features:
        rows = [member.features[name] for member in members]
        linear = round(fmean(row[0] for row in rows), 3)
        features[name] = [linear, *(round(weight, 2) for row in rows for weight in row[1:])]
    output = [round(weight / len(members), 4) for member in members for weight in member.output]
    return Weights(features, output)


def _fit_once(rounds: Sequence[Labelled], seed: int) -> dict[str, Weights]:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    networks = {
        name: _Network([[f for model, f, _ in each.risks if model == name] for each in rounds], -4)
        for name in _HAZARDS
    }
    networks["coincidence"] = _Network([[each.evidence] for each in rounds], -2)
    batches = [_Batch(rounds[start::_BATCHES], networks) for start in range(_BATCHES)]
    optimizer = torch.optim.Adam(nn.ModuleDict(networks).parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, _STEPS)
    for step in range(_STEPS):
        prior = _DECAY * torch.stack([network.size() for network in networks.values()]).sum()
        (batches[step % _BATCHES].loss() + prior / _BATCHES).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return {name: network.weights() for name, network in networks.items()}


def as_file(weights: dict[str, Weights]) -> bytes:
    """JSON with a line for each feature, so that it can be read and compared."""
    return msgspec.json.encode(weights).replace(b'],"', b'],\n"') + b"\n"
