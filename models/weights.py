"""Trained weights on disk: a folder for each model, with its card."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import msgspec

from synthmill.domains import DOMAINS
from synthmill.search.core.networks import GENERATOR, LEARNED_GRAMMAR, Model

SHIPPED = Path(__file__).with_name("shipped")
NETWORKS = sorted(folder.name for folder in SHIPPED.iterdir())
GRAMMAR = LEARNED_GRAMMAR.name  # The name of the folder of learned PCFGs, which are not networks.
CARD, FOR_ONNX, FOR_TORCH = "card.json", "network.onnx", "weights.safetensors"


class BadWeights(ValueError):
    """A model's files are missing or unusable. The message says which, and what to do."""


class Training(msgspec.Struct):
    seed: int
    steps: int
    device: str
    method: str
    minutes: float


class Card(msgspec.Struct):
    name: str
    version: str  # The name and a hash of the network's files.
    fingerprint: str
    about: str
    parameters: int
    training: Training
    validation: dict[str, float]  # Figures on generated data that training never saw.


class Weights(NamedTuple):
    folder: Path
    card: Card


def built_in_models() -> dict[str, Model]:
    """The networks by name. This imports every built-in domain."""
    every = (model for name in DOMAINS.built_in for model in DOMAINS[name].models)
    return {model.name: model for model in every if model != LEARNED_GRAMMAR}


@cache
def find(model: Model, names: tuple[str, ...] = (FOR_TORCH, FOR_ONNX)) -> Weights:
    """The user's own weights if SYNTHMILL_MODELS has this model, and else the shipped ones."""
    own = Path(os.environ.get("SYNTHMILL_MODELS") or SHIPPED)
    if not any((own / name).is_dir() for name in (*NETWORKS, GRAMMAR, *_plug_in_models(own))):
        raise BadWeights(
            f"--models or SYNTHMILL_MODELS: there is no folder named {' or '.join(NETWORKS)} "
            f"or {GRAMMAR} in {own}. "
            "Name the folder that `synthmill train` was given"
        )
    parent = own if (own / model.name).is_dir() else model.home or SHIPPED
    return read(model, parent / model.name, names)


def read(model: Model, folder: Path, names: tuple[str, ...]) -> Weights:
    """Checks the card against the model, and the files of these names against the card."""
    try:
        card = _read_card(folder)
        files = [(folder / name).read_bytes() for name in names]
    except OSError as error:
        raise _unusable(model, folder, str(error)) from None
    except (UnicodeError, msgspec.DecodeError) as error:
        raise _unusable(model, folder, f"{CARD} is not as it was written: {error}") from None
    if (card.name, card.fingerprint) != (model.name, model.fingerprint):
        cause = (
            f"they are {card.name} for a language with the fingerprint {card.fingerprint}, "
            f"and this release needs {model.name} with {model.fingerprint}"
        )
        raise _unusable(model, folder, cause)
    if card.version != version(model, *files):
        raise _unusable(model, folder, "the files are damaged, or not those that the card is for")
    return Weights(folder, card)


def _plug_in_models(folder: Path) -> Iterator[str]:
    """A folder whose card names another model is a misplaced copy, and not a plug-in's."""
    for card in folder.glob(f"*/{CARD}"):
        with suppress(OSError, UnicodeError, msgspec.DecodeError):
            if _read_card(card.parent).name == card.parent.name:
                yield card.parent.name


def _read_card(folder: Path) -> Card:
    return msgspec.json.decode((folder / CARD).read_text("utf-8-sig"), type=Card)


def version(model: Model, *files: bytes) -> str:
    return f"{model.name}-{blake2b(b''.join(files), digest_size=6).hexdigest()}"


def _unusable(model: Model, folder: Path, cause: str) -> BadWeights:
    what = f"{GENERATOR} --domain {model.generates}" if model.generates else model.name
    return BadWeights(
        f"the weights in {folder} can't be used: {cause}. "
        f"Run `synthmill train {what} -o {folder.parent}`, "
        "or leave out --models and SYNTHMILL_MODELS"
    )
