"""Trains any network on data that it generates, and validates it."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean
from typing import Any

import torch
from numpy.random import SeedSequence
from torch.optim import AdamW, Muon, Optimizer
from torch.optim.lr_scheduler import LambdaLR
from tqdm import tqdm

from synthmill.models.network import Network

_RATE, _DECAY = 0.005, 0.02
_WARM_UP, _COOL_DOWN = 0.01, 0.8  # These are shares of the steps.
_VALIDATION_BATCHES = 20
_LEAST_HIDDEN = 64  # A matrix with fewer rows or columns is an embedding or an output.


def train(network: Network, seed: int, steps: int) -> str:
    """Returns a description of the method for the card, since it depends on the hardware."""
    device = next(network.parameters()).device.type
    bfloat16 = has_fast_bfloat16(device)
    optimizers = make_optimizers(network, bfloat16)
    schedules = [LambdaLR(optimizer, partial(schedule, steps)) for optimizer in optimizers]
    batches, loss = _batches(network, SeedSequence([seed, 0]), steps), None
    for batch in (progress := tqdm(batches, "training", steps, unit="step", mininterval=1)):
        with torch.autocast(device, torch.bfloat16, enabled=bfloat16):
            latest = network.assess(batch)["loss"]
        latest.backward()  # type: ignore[no-untyped-call]
        for optimizer, rates in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            rates.step()
        loss = latest.item() if loss is None else 0.98 * loss + 0.02 * latest.item()
        progress.set_postfix(loss=f"{loss:.3f}", refresh=False)
    return method(bfloat16)


def schedule(steps: float, step: int) -> float:
    """The share of the full learning rate at one of so many steps."""
    return min((step + 1) / (_WARM_UP * steps), 1, (steps - step) / (_COOL_DOWN * steps))


def method(bfloat16: bool) -> str:
    return "Muon and AdamW in bfloat16" if bfloat16 else "AdamW in float32"


def validate(network: Network, seed: int) -> dict[str, float]:
    batches = _batches(network, SeedSequence([seed, 1]), _VALIDATION_BATCHES)
    with torch.no_grad():
        figures = list(map(network.assess, batches))
    return {name: round(fmean(float(f[name]) for f in figures), 4) for name in figures[0]}


def has_fast_bfloat16(device: str) -> bool:
    """Where bfloat16 is emulated, it is far slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def make_optimizers(
    network: torch.nn.Module, bfloat16: bool, tables: Collection[str] = ()
) -> list[Optimizer]:
    """Muon learns more in a step than AdamW, but it computes in bfloat16.

    `tables` names the embeddings and outputs that are too large to tell by their size.
    """
    hidden: list[torch.Tensor] = []
    others: list[torch.Tensor] = []
    for name, weights in network.named_parameters():
        is_hidden = weights.ndim == 2 and min(weights.shape) >= _LEAST_HIDDEN and name not in tables
        (hidden if is_hidden and bfloat16 else others).append(weights)
    optimizers: list[Optimizer] = [AdamW(others, _RATE, (0.9, 0.98), weight_decay=_DECAY)]
    if hidden:
        optimizers.append(Muon(hidden, _RATE, _DECAY, adjust_lr_fn="match_rms_adamw"))
    return optimizers


def _batches(network: Network, seeds: SeedSequence, count: int) -> Iterator[Any]:
    """Yields batches, and draws each on a thread while the previous one is used."""
    first, *others = seeds.generate_state(count).tolist()
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(network.draw, first)
        for seed in others:
            batch, coming = coming.result(), thread.submit(network.draw, seed)
            yield batch
        yield coming.result()
