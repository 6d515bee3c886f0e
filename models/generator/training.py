"""Trains a generator. Its folder is also its checkpoint, and is usable from the first minute."""

from collections.abc import Iterator
from copy import deepcopy
from inspect import getdoc
from io import BytesIO
from itertools import islice
from math import inf
from pathlib import Path
from random import Random
from time import monotonic
from typing import Any

import msgspec
import torch
from safetensors.torch import load_file, save
from tqdm import tqdm

from synthmill.domains.custom.language import CustomLanguage
from synthmill.models import making
from synthmill.models.generator.data import Batch, batches
from synthmill.models.generator.files import CURVE, DECODER, ENCODER, OPTIMIZERS, TOKENS, VERSIONED
from synthmill.models.generator.network import Generator
from synthmill.models.generator.tasks import Source
from synthmill.models.network import best_device
from synthmill.models.training import has_fast_bfloat16, make_optimizers, method, schedule
from synthmill.models.weights import CARD, FOR_TORCH, BadWeights, Card, Training, read, version
from synthmill.search.core.networks import generator_model

_BATCH, _VALIDATION_BATCHES = 128, 8
_CHECKPOINT_SECONDS = 60
_TABLES = "encoder.table", "decoder.scores.weight"
_CURVE_HEADER = "steps,minutes,loss,exact\n"


def train_generator(
    language: CustomLanguage, output: Path, seed: int, steps: int | None, minutes: float
) -> Card:
    """Trains until there have been `steps` in all, or else `minutes`, earlier runs included."""
    trainer = _Trainer(language, output, seed)
    done, start = trainer.done, monotonic() - 60 * trainer.done.minutes
    coming, saved = trainer.batches(f"{seed} {done.steps}"), monotonic()

    def share() -> float:
        return done.steps / steps if steps else done.minutes / minutes

    first = done.steps
    with tqdm(desc="training", total=steps, initial=first, unit="step", mininterval=1) as progress:
        while share() < 1:
            # Against the clock, the number of steps is estimated from the pace so far.
            total = steps or (done.steps / share() if done.steps and done.minutes else 1000)
            trainer.step(next(coming), schedule(total, done.steps))
            done.steps, done.minutes = done.steps + 1, (monotonic() - start) / 60
            progress.update()
            if share() >= 1 or monotonic() - saved > _CHECKPOINT_SECONDS:
                progress.set_postfix(trainer.checkpoint().validation)
                saved = monotonic()
    return read(trainer.model, trainer.folder, VERSIONED).card


class _Trainer:
    def __init__(self, language: CustomLanguage, output: Path, seed: int) -> None:
        self.model, self._source = generator_model(language.name), Source(language)
        self.folder = output / self.model.name
        making.check_writable(self.folder)
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # The network is too small to gain from more.
        self._device = best_device()
        self._bfloat16 = has_fast_bfloat16(self._device)
        self._network = Generator(len(self._source.names)).to(self._device)
        self._optimizers = make_optimizers(self._network, self._bfloat16, _TABLES)
        self.done = Training(seed, 0, self._device, method(self._bfloat16), 0)
        self._curve = _CURVE_HEADER
        self._validation = list(islice(self.batches("validation"), _VALIDATION_BATCHES))
        if (self.folder / CARD).exists():
            self._resume()

    def batches(self, seed: str) -> Iterator[Batch]:
        return batches(self._source.tasks(Random(seed)), self._source.language.write, _BATCH)

    def step(self, batch: Batch, rate: float) -> None:
        with torch.autocast(self._device, torch.bfloat16, enabled=self._bfloat16):
            loss = self._assess(batch)[0]
        loss.backward()  # type: ignore[no-untyped-call]
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = rate * optimizer.defaults["lr"]
            optimizer.step()
            optimizer.zero_grad()

    def checkpoint(self) -> Card:
        with torch.no_grad():
            figures = torch.tensor(list(map(self._assess, self._validation))).mean(0).tolist()
        loss, exact = (round(each, 4) for each in figures)
        done = msgspec.structs.replace(self.done, minutes=round(self.done.minutes, 2))
        self._curve += f"{done.steps},{done.minutes},{loss},{exact}\n"
        files = self._exported()
        card = Card(
            name=self.model.name,
            version=version(self.model, *(files[name] for name in VERSIONED)),
            fingerprint=self.model.fingerprint,
            about=str(getdoc(self._network)),
            parameters=sum(tensor.numel() for tensor in self._network.parameters()),
            training=done,
            validation={"loss": loss, "exact": exact},
        )
        states = BytesIO()
        torch.save([optimizer.state_dict() for optimizer in self._optimizers], states)
        files |= {CURVE: self._curve.encode(), OPTIMIZERS: states.getvalue()}
        making.write(self.folder, card, files)
        return card

    def _resume(self) -> None:
        """Weights are shipped without their optimisers' state, which soon builds up again."""
        earlier = read(self.model, self.folder, VERSIONED).card.training
        if (self.folder / TOKENS).read_bytes() != self._tokens():
            raise BadWeights(
                f"the generator in {self.folder} is for other operators, constants or types, so "
                "its training can't go on: delete it, or name another folder"
            )
        self._network.load_state_dict(load_file(self.folder / FOR_TORCH))
        self.done.steps, self.done.minutes = earlier.steps, earlier.minutes
        if (self.folder / CURVE).exists():
            self._curve = (self.folder / CURVE).read_text("utf-8", "replace")
        if (path := self.folder / OPTIMIZERS).exists() and earlier.method == self.done.method:
            try:
                states = torch.load(path, "cpu", weights_only=True)
                for optimizer, state in zip(self._optimizers, states, strict=True):
                    optimizer.load_state_dict(state)
            except Exception:  # Torch raises many kinds for a damaged file.
                raise BadWeights(f"{path} is damaged: delete it, and training goes on") from None

    def _assess(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """The loss in nats a piece, and the share of pieces whose every token is its best guess."""
        *encoded, contexts, allowed, tokens, places = map(self._tensor, (*batch[0], *batch[1:-1]))
        scores = self._network.decoder(
            self._network.encoder(*encoded), contexts, places, batch.steps
        )
        scores = scores.float().masked_fill(~allowed, -inf)
        loss = torch.nn.functional.cross_entropy(scores, tokens, reduction="sum")
        missed = torch.unique(places[scores.argmax(-1) != tokens] // batch.steps)
        return loss / _BATCH, torch.tensor(1 - len(missed) / _BATCH)

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)

    def _tokens(self) -> bytes:
        return msgspec.json.encode(self._source.names) + b"\n"

    def _exported(self) -> dict[str, bytes]:
        network, batch = deepcopy(self._network).cpu().eval(), self._validation[0]
        encoded = {name: torch.from_numpy(it[:1]) for name, it in batch.encoded._asdict().items()}
        asked = {"memory": network.encoder(**encoded), "contexts": torch.from_numpy(batch.contexts)}
        return {
            FOR_TORCH: save(network.state_dict()),
            ENCODER: making.to_onnx(network.encoder, encoded, {name: [1, 2] for name in encoded}),
            DECODER: making.to_onnx(network.decoder, asked, {"memory": [1, 2], "contexts": [0]}),
            TOKENS: self._tokens(),
        }
