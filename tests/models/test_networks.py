import json
import os
import shutil

import numpy as np
import pytest

from synthmill.domains import DOMAINS
from synthmill.models import training
from synthmill.models.architectures import ARCHITECTURES, restore
from synthmill.models.local import local_network
from synthmill.models.making import make
from synthmill.models.weights import CARD, FOR_ONNX, FOR_TORCH, SHIPPED, built_in_models, find
from tests.helpers import as_lines, cli, from_lines, on_lists

pytestmark = pytest.mark.slow

every_model = pytest.mark.parametrize("model", built_in_models().values(), ids=built_in_models())
list_models = pytest.mark.parametrize("model", DOMAINS["intlists"].models, ids=lambda m: m.name)
LIST_TASK = as_lines([on_lists(([2, 1], [1, 2]))])


def in_torch(model):
    return restore(model.name, (find(model).folder / FOR_TORCH).read_bytes())


def sizes(request):
    """The policy server merges the requests in which these are the same."""
    return [array.shape[1:] for array in request.values()]


def test_every_model_is_shipped_and_they_are_small():
    assert (
        {folder.name for folder in SHIPPED.iterdir()}
        == set(ARCHITECTURES)
        == set(built_in_models())
    )
    assert sum(file.stat().st_size for file in SHIPPED.glob("*/*")) < 10_000_000


@list_models
def test_the_weights_do_as_well_on_fresh_data_as_their_card_says(model, monkeypatch):
    """So the features still mean what they meant in training."""
    monkeypatch.setattr(training, "_VALIDATION_BATCHES", 4)
    card, figures = find(model).card, training.validate(in_torch(model), seed=12345)
    assert card.training.steps == ARCHITECTURES[model.name].steps
    assert figures["loss"] == pytest.approx(card.validation["loss"], rel=0.02)


@every_model
def test_torch_and_onnx_runtime_agree_and_merging_changes_nothing(model):
    network = in_torch(model)
    samples = [network.sample_request(seed) for seed in range(10)]
    requests = [request for request in samples if sizes(request) == sizes(samples[0])]
    assert len(requests) > 1
    apart = np.concatenate([local_network(model).answer(request) for request in requests])
    assert apart.std() > 0.5
    np.testing.assert_allclose(network.answer(network.merge(requests)), apart, atol=1e-3, rtol=1e-4)


def with_models(folder, *arguments):
    return cli(*arguments, input=LIST_TASK, env=os.environ | {"SYNTHMILL_MODELS": str(folder)})


def test_training_is_seeded_and_its_weights_are_used(tmp_path):
    model = built_in_models()["intlists-branches"]
    done = cli("train", model.name, "--steps", 2, "--seed", 1, cwd=tmp_path)
    assert "2/2" in done.stderr
    version = json.loads(done.stdout)["version"]
    assert make(model, tmp_path, 1, 2).version == version != make(model, tmp_path, 2, 2).version
    (result,) = from_lines(with_models(tmp_path / "synthmill-models", "solve", "-").stdout)
    assert (result["status"], result["settings"]["model"]) == ("solved", version)


@list_models
def test_training_learns(model, monkeypatch):
    monkeypatch.setattr(training, "_VALIDATION_BATCHES", 1)
    network = ARCHITECTURES[model.name]()
    training.train(network, seed=0, steps=1)
    before = training.validate(network, seed=0)["loss"]
    training.train(network, seed=0, steps=12)
    assert training.validate(network, seed=0)["loss"] < 0.97 * before


def test_a_card_that_an_editor_saved_is_read(tmp_path):
    card = shutil.copytree(SHIPPED / "intlists-branches", tmp_path / "intlists-branches") / CARD
    card.write_text(card.read_text(), "utf-8-sig", newline="\r\n")
    assert from_lines(with_models(tmp_path, "solve", "-").stdout)[0]["status"] == "solved"


def test_a_folder_that_cannot_be_written_is_refused_before_training(tmp_path):
    (tmp_path / "intlists-priors").touch()
    with pytest.raises(NotADirectoryError):
        make(built_in_models()["intlists-priors"], tmp_path, seed=0, steps=10**6)


def for_another_language(folder):
    card = json.loads((folder / CARD).read_text())
    (folder / CARD).write_text(json.dumps(card | {"fingerprint": "0123"}))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (for_another_language, "fingerprint 0123"),
        (lambda folder: (folder / FOR_ONNX).write_bytes(b"cut short"), "damaged"),
        (lambda folder: (folder / CARD).write_text("{"), "truncated"),
        (lambda folder: (folder / FOR_TORCH).unlink(), FOR_TORCH),
        (lambda folder: folder.rename(folder.with_name("other")), "no folder named"),
    ],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, damage, cause):
    damage(shutil.copytree(SHIPPED / "intlists-priors", tmp_path / "intlists-priors"))
    done = with_models(tmp_path, "solve", "-")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "synthmill train" in done.stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("train nothing", "intlists-branches or"),
        ("train intlists-priors -o /dev/null/x", "/dev/null/x"),
        ("solve - --policy-url localhost:8010", "http://"),
        ("solve - --policy-routing server", "needs --policy-url"),
        ("solve - --policy-patience 0", "--policy-patience"),
    ],
)
def test_a_wrong_call_is_refused(call, cause):
    done = cli(*call.split(), input=LIST_TASK)
    assert (done.returncode, cause in done.stderr) == (2, True)
