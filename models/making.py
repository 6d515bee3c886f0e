"""Makes a model's folder: the trained weights, the same network for ONNX Runtime, and a card."""

import warnings
from inspect import getdoc
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic

import msgspec
import torch
from safetensors.torch import save

from synthmill.models.architectures import ARCHITECTURES
from synthmill.models.network import Network, best_device
from synthmill.models.training import train, validate
from synthmill.models.weights import CARD, FOR_ONNX, FOR_TORCH, Card, Training, version
from synthmill.search.core.networks import Model


def make(model: Model, output: Path, seed: int, steps: int | None) -> Card:
    check_writable(folder := output / model.name)
    start, device = monotonic(), best_device()
    torch.manual_seed(seed)
    # Another core draws the data. One thread also sums in a repeatable order.
    torch.set_num_threads(1)
    network = ARCHITECTURES[model.name]().to(device)
    steps = steps or network.steps
    network.gather(seed, steps)
    method = train(network, seed, steps)
    validation = validate(network.eval(), seed)
    weights, graph = save(network.cpu().state_dict()), _to_onnx(network)
    card = Card(
        name=model.name,
        version=version(model, weights, graph),
        fingerprint=model.fingerprint,
        about=" ".join(str(getdoc(network)).split()),
        parameters=sum(tensor.numel() for tensor in network.parameters()),
        training=Training(seed, steps, device, method, round((monotonic() - start) / 60, 1)),
        validation=validation,
    )
    write(folder, card, {FOR_TORCH: weights, FOR_ONNX: graph})
    return card


def check_writable(folder: Path) -> None:
    """Raises OSError, so that training doesn't fail only at its end."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder if folder.exists() else folder.parent).close()


def write(folder: Path, card: Card, files: dict[str, bytes]) -> None:
    files = {**files, CARD: msgspec.json.format(msgspec.json.encode(card)) + b"\n"}
    folder.mkdir(exist_ok=True)
    # All are written before any is replaced, so a full disk leaves the old weights whole.
    for name, content in files.items():
        (folder / f"{name}.new").write_bytes(content)
    for name in files:
        (folder / f"{name}.new").replace(folder / name)


def _to_onnx(network: Network) -> bytes:
    request = {name: network.tensor(array) for name, array in network.blank_request().items()}
    axes = {
        name: [axis for axis, size in enumerate(shape) if size is None]
        for name, (_, shape) in network.arrays.items()
    }
    return to_onnx(network, request, axes)


def to_onnx(
    module: torch.nn.Module, inputs: dict[str, torch.Tensor], axes: dict[str, list[int]]
) -> bytes:
    """`axes` are those of each input whose size may vary."""
    file = BytesIO()
    # The exporter's warnings are meant for its authors.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={name: {at: f"{name}{at}" for at in own} for name, own in axes.items()},
            dynamo=False,
        )
    return file.getvalue()
