import json

import numpy as np
import onnx
import pytest
import torch
import torchvision
from conftest import write_dataset
from safetensors.torch import load_file, save_file

import uncast
from uncast import datasets
from uncast.core.metrics import angle
from uncast.estimators.learned import Model
from uncast.training import loop, recipe
from uncast.training.losses import LOSSES
from uncast.training.networks import pretrained
from uncast.training.networks.building import build
from uncast.training.networks.googlenet import GoogLeNet, _response_norm

TINY = "raw:stages=histogram,channels=8,batch=8"


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    """Random weights in the layouts of the ONNX model zoo's GoogLeNet and of torchvision's SqueezeNet."""
    folder = tmp_path_factory.mktemp("backbones")
    state = GoogLeNet().layers.state_dict()
    tensors = [
        onnx.numpy_helper.from_array(v.numpy(), k.replace(".weight", "_w_0").replace(".bias", "_b_0"))
        for k, v in state.items()
    ]
    onnx.save(
        onnx.helper.make_model(onnx.helper.make_graph([], "googlenet", [], [], tensors)), folder / "googlenet-12.onnx"
    )
    torch.save(torchvision.models.squeezenet1_1().state_dict(), folder / "squeezenet1_1-b8a52dc0.pth")
    return folder


@pytest.mark.parametrize("name", LOSSES)
def test_losses_have_finite_gradients_at_zero_error(name):
    truth = torch.nn.functional.normalize(torch.tensor([[0.5, 1, 0.7], [1, 1, 1]]), dim=-1) * 3**0.5
    light = truth.clone().requires_grad_()
    loss = LOSSES[name](light, truth)
    loss.sum().backward()
    assert loss.abs().max() < 1e-6 and light.grad.isfinite().all()


def test_losses_are_the_papers():
    light, truth = torch.rand(2, 9, 3, dtype=torch.float64)
    error = torch.cosine_similarity(light, truth).arccos()
    for name, expected in {"l1": error, "l2": 1 - error.cos(), "l3": error.sin() ** 2, "l4": error.sin()}.items():
        assert torch.allclose(LOSSES[name](light, truth), expected)
    assert np.allclose(angle(light.numpy(), truth.numpy()), error)


def test_googlenet_classifies_with_its_imagenet_weights(shared):
    body, stored = GoogLeNet(), load_file(shared / "backbones/googlenet.safetensors")
    body.load(shared / "backbones/googlenet.safetensors")
    pixels = torch.tensor(uncast.read(shared / "backbones/espresso.jpg").pixels).permute(2, 0, 1)[None] / 255
    features = body(torch.nn.functional.interpolate(pixels, (224, 224), mode="bilinear", antialias=True))
    logits = features @ stored["loss3/classifier_w_0"].float().T + stored["loss3/classifier_b_0"]
    assert logits.softmax(1)[0, 967] > 0.98


def test_response_norm_is_torchs():
    x = torch.rand(2, 16, 5, 5) * 300
    assert torch.allclose(_response_norm(x), torch.nn.functional.local_response_norm(x, 5), rtol=1e-4)


def test_mem_has_the_papers_shape_and_given_weights(backbones):
    settings = recipe.load(f"mem:weights={backbones}")
    network = build(settings, False)
    assert sum(p.numel() for p in network.parameters()) == 1_705_219 and settings.shape == (216, 325)
    assert network(torch.rand(1, 216, 325, 3)).light.shape == (1, 6, 10, 3)
    assert torch.equal(
        network.features[0].weight, pretrained.tensors(next(backbones.glob("*.pth")))["features.0.weight"]
    )


def test_weights_are_never_random_by_accident(backbones, monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(torchvision.models._api, "load_state_dict_from_url", offline)
    wrong = next(backbones.glob("*.pth"))
    for name, message in {
        "googlenet": "model zoo",
        "fc4": "could not fetch",
        f"googlenet:weights={wrong}": "another network",
    }.items():
        with pytest.raises(uncast.UncastError, match=message):
            build(recipe.load(name), False)


@pytest.mark.parametrize(
    "name", ["googlenet:size=64", "fc4:size=64", "mem:size=72", "bianco:size=64", "raw-local", "photo-local"]
)
def test_every_network_trains_and_exports(name, backbones, dataset, run, tmp_path):
    options = f"{name}{',' if ':' in name else ':'}batch=4"
    assert run("train", options, dataset, "-o", tmp_path / "m.onnx", "--steps", 2, "--weights", backbones)[0] == 0
    model = Model(tmp_path / "m.onnx")
    light = uncast.estimate(dataset / "images/0.png", model, encoding="srgb" if "photo" in name else "raw")
    assert light.is_global == ("mem" not in name and "local" not in name)
    assert (
        str(tmp_path.parent).encode() not in (data := (tmp_path / "m.onnx").read_bytes())
        and b"site-packages" not in data
    )


def test_a_timm_backbone(dataset, run, tmp_path):
    import timm

    save_file(timm.create_model("test_resnet").state_dict(), tmp_path / "w.safetensors")
    options = "--backbone", "test_resnet", "--weights", tmp_path / "w.safetensors", "--size", 64, "--steps", 2
    assert run("train", "googlenet", dataset, "-o", tmp_path / "m.onnx", *options)[0] == 0
    assert Model(tmp_path / "m.onnx").card.recipe["backbone"] == "test_resnet"


def test_training_learns_and_writes_the_card(run, tmp_path):
    folder = write_dataset(tmp_path / "set", 40)
    status, text, _ = run("train", f"{TINY},steps=150", folder, "-o", tmp_path / "m.onnx")
    card = Model(tmp_path / "m.onnx").card
    assert status == 0 and "held out of set: 4 images" in text and card.scores["set, angle"]["mean"] < 2
    assert card.data[0]["images"] == 36 and not list(tmp_path.glob("*.checkpoint"))


def test_a_resumed_run_equals_an_unbroken_one(dataset, tmp_path, monkeypatch):
    settings, samples, checkpoint = recipe.load(f"{TINY},steps=8"), datasets.load(dataset), tmp_path / "c"
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    steps = []

    def stop_once(label, done, total):
        if label.startswith("training"):
            steps.append(done)
            if len(steps) == 5:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        loop.train(settings, samples, checkpoint, stop_once)
    with pytest.raises(uncast.UncastError, match="other settings"):
        loop.train(recipe.load(f"{TINY},steps=9"), samples, checkpoint)
    assert loop.train(settings, samples, checkpoint, stop_once) == loop.train(settings, samples)
    assert steps == [1, 2, 3, 4, 5, 5, 6, 7, 8]


def test_a_diverging_run_stops(dataset, run, tmp_path):
    status, _, errors = run("train", "bianco:rate=1e30,optimiser=sgd,steps=20", dataset, "-o", tmp_path / "m.onnx")
    assert status == 1 and "not finite" in errors and not (tmp_path / "m.onnx").exists()


def test_calibration_helps_an_odd_camera(run, tmp_path, monkeypatch):
    folder = write_dataset(tmp_path / "set", 18)
    rows = [line.split(",") for line in (folder / "labels.csv").read_text().splitlines()[1:]]
    (folder / "labels.csv").write_text(
        "file,r,g,b\n" + "".join(f"{f},{float(r) * 1.25},{g},{b}\n" for f, r, g, b, *_ in rows)
    )
    real = recipe.load
    monkeypatch.setattr(recipe, "load", lambda name: real(f"{name}:steps=40,batch=8" if name == "calibrate" else name))
    status, text, _ = run("calibrate", folder, "-o", tmp_path / "mine.onnx")
    scores = json.loads(run("list", tmp_path / "mine.onnx")[1])["scores"]
    assert (
        status == 0
        and "before" in text
        and scores["three folds, after"]["mean"] < 0.7 * scores["three folds, before"]["mean"]
    )
