"""Turn a trained network into a model file, and check that the file gives the same answers."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx_ir.passes.common
import onnxscript.optimizer
import torch
from torch import Tensor, nn

from uncast.core.metrics import angular_error
from uncast.core.preview import resized
from uncast.datasets import Sample
from uncast.datasets.credits import CREDITS
from uncast.errors import UncastError
from uncast.estimators.card import FACTS, KEY, Card
from uncast.estimators.learned import Model
from uncast.training.networks.base import Network
from uncast.training.settings import Recipe

USUAL_GAP, WORST_GAP = 0.02, 0.5
"""Degrees by which ONNX Runtime may differ from torch. Now and then rounding puts a pixel in another histogram bin."""


def describe(recipe: Recipe, samples: Sequence[Sample], finished: bool, earlier: Card | None) -> Card:
    """The card for a run. A fine-tuned model was also trained on whatever its starting point was."""
    data = list(earlier.data) if earlier else []
    for name in dict.fromkeys(sample.dataset for sample in samples):
        own = [sample for sample in samples if sample.dataset == name]
        entry = {"name": name, "images": len(own), "cameras": sorted({sample.camera for sample in own} - {""})}
        entry |= {"credit": CREDITS.get(name, "Not stated."), "ids": " ".join(sample.id for sample in own)}
        if entry not in data:
            data.append(entry)
    return Card(
        domain="photo" if finished else "raw",
        size=recipe.shape,
        output="map" if recipe.gives_map else "global",
        upsampling="box" if recipe.architecture.coarse_map else "edges",
        any_orientation=recipe.flips == 8 and recipe.aspect == 1,
        facts=_taught(recipe, earlier),
        data=data,
        recipe=asdict(recipe) | {name: Path(getattr(recipe, name)).name for name in ("weights", "presets", "start")},
    )


def _taught(recipe: Recipe, earlier: Card | None) -> list[str]:
    """The facts of which the network has seen examples."""
    if recipe.head_only:
        return earlier.facts if earlier else []
    shares = {"mixed": recipe.mixed if recipe.simulate != "nothing" else 0}
    if recipe.simulate == "photo":
        shares |= {"fine": recipe.as_shot + recipe.uncast, "water": recipe.veils, "faded": recipe.veils}
    return [name for name in FACTS if shares.get(name)]


class _Graph(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        prediction = self.network(pixels)
        outputs = {"light": nn.functional.normalize(prediction.light, dim=-1)}
        facts = None if prediction.facts is None else prediction.facts.sigmoid()
        optional = {"error": prediction.error, "attention": prediction.attention, "facts": facts}
        return outputs | {name: value for name, value in optional.items() if value is not None}


def export(network: Network, card: Card, examples: Tensor) -> bytes:
    """The model file. Large weights are stored as float16; all keep their names, so a model can be trained further."""
    halved = {f"network.{name}" for name, weight in network.named_parameters() if weight.numel() > 1024}
    graph = _Graph(network).eval()
    for name, weight in graph.named_parameters():
        weight.data = (weight.data.half().float() if name in halved else weight.data).contiguous()
    inputs = [resized(example, *card.size) for example in examples[:7].contiguous().numpy()]
    with torch.no_grad():
        expected = [graph(torch.from_numpy(pixels)[None]) for pixels in inputs]
    for talkative in ("torch.onnx", "onnx_ir", "onnxscript"):
        logging.getLogger(talkative).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            graph,
            (torch.from_numpy(inputs[0])[None],),
            input_names=["pixels"],
            output_names=list(expected[0]),
            opset_version=18,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    _simplify(program.model, set(graph.state_dict()))
    proto = program.model_proto
    _compact(proto.graph, halved)
    data = with_card(proto.SerializeToString(), card if "facts" in expected[0] else replace(card, facts=[]))
    model = Model(data)
    gaps = [
        angular_error(model.run(pixels)["light"], wanted["light"][0].numpy()).max()
        for pixels, wanted in zip(inputs, expected, strict=True)
    ]
    if not (np.median(gaps) < USUAL_GAP and max(gaps) < WORST_GAP):
        raise UncastError(f"the exported model differs from the trained one by {max(gaps):.3f} degrees")
    return data


def _simplify(model: Any, names: set[str]) -> None:
    """Fold the graph's constants, which halves its load time. Listing the weights as inputs keeps them out of it."""
    weights = [value for name, value in model.graph.initializers.items() if name in names]
    model.graph.inputs.extend(weights)
    # Not the whole optimiser: it takes the tiny terms that guard against division by zero for zeros, and drops them.
    onnxscript.optimizer.fold_constants(model, onnx_shape_inference=True)
    onnxscript.optimizer.remove_unused_nodes(model)
    onnx_ir.passes.common.LiftConstantsToInitializersPass(size_limit=0)(model)
    del model.graph.inputs[1:]


def _compact(graph: Any, halved: set[str]) -> None:
    """Store the named weights as float16, and drop the exporter's notes, which hold this machine's paths."""
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("metadata_props")
    graph.ClearField("value_info")
    for node in graph.node:
        node.input[:] = [f"{name}/float" if name in halved else name for name in node.input]
    for weight in graph.initializer:
        if weight.name in halved:
            half = onnx.numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(onnx.numpy_helper.from_array(half, weight.name))
            cast = onnx.helper.make_node("Cast", [weight.name], [f"{weight.name}/float"], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)


def with_card(model: bytes, card: Card) -> bytes:
    proto = onnx.load_from_string(model)
    onnx.helper.set_model_props(proto, {KEY: card.to_json()})
    return proto.SerializeToString()
