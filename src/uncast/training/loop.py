"""The one training loop."""

import copy
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from uncast.core.bands import cores
from uncast.datasets import Sample
from uncast.errors import UncastError, naming
from uncast.estimators.card import Card
from uncast.estimators.learned import Model
from uncast.estimators.shipped import model_path
from uncast.io.atomic import replacing
from uncast.training import feed
from uncast.training.examples import Example, Progress, stored
from uncast.training.export import describe, export
from uncast.training.fingerprint import fingerprint
from uncast.training.networks.base import Network
from uncast.training.networks.building import build
from uncast.training.objective import objective
from uncast.training.optimiser import Optimiser
from uncast.training.settings import Recipe
from uncast.training.views import Views

CHECKPOINT_SECONDS = 20


def train(
    recipe: Recipe, samples: Sequence[Sample], checkpoint: Path | None = None, progress: Progress | None = None
) -> bytes:
    """Train, and return the model file. A run that finds its own `checkpoint` goes on from there."""
    report = progress or (lambda *_: None)
    torch.set_num_threads(cores())
    start = model_path(recipe.start) if recipe.start else None
    earlier = Model(start).card if start else None
    if earlier and not recipe.backbone:  # Its other layers have learned to lean on it.
        recipe = replace(recipe, backbone=earlier.recipe.get("backbone", ""))
    with stored(samples, recipe.size, report) as store:
        finished = _gives_photos(recipe, store.examples, earlier)
        torch.manual_seed(recipe.seed)
        network = build(recipe, finished, start)
        at_start = copy.deepcopy(network.state_dict())
        views = Views(samples, store, recipe)
        _fit(network, views, recipe, checkpoint, fingerprint(recipe, samples), report)
        checks = views.batch(7, np.random.default_rng(0)).pixels
    for name, value in network.cpu().state_dict().items():
        if value.is_floating_point():  # The mean of a model and its fine-tuned self (Wortsman et al. 2022).
            value.lerp_(at_start[name], recipe.keep)
    return export(network, describe(recipe, samples, finished, earlier), checks)


def _fit(network: Network, views: Views, recipe: Recipe, checkpoint: Path | None, run: str, report: Progress) -> None:
    device = _device(recipe.device)
    _set_training(network.to(device), recipe)
    optimiser = Optimiser(network, recipe)
    steps = recipe.steps or math.ceil(recipe.epochs * len(views.odds) / recipe.batch)
    saved_at, recent = time.monotonic(), 0.0
    first = _resume(checkpoint, run, network, optimiser)
    for step, batch in enumerate(feed.batches(views, recipe, range(first, steps)), first):
        torch.manual_seed(hash((recipe.seed, step)))
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            prediction = network(batch.pixels.to(device))
        total, loss = objective(prediction, batch, recipe)
        total.backward()
        size = torch.nn.utils.clip_grad_norm_(optimiser.parameters, 5.0)
        if not (total + size).isfinite():
            raise UncastError(f"the loss is not finite at step {step + 1}; try a lower rate than {recipe.rate:g}")
        optimiser.step(step / steps)
        recent += (loss.item() - recent) * max(0.02, 1 / (step - first + 1))
        report(f"training, loss {recent:.4f}", step + 1, steps)
        if checkpoint and (time.monotonic() - saved_at > CHECKPOINT_SECONDS or step + 1 == steps):
            states = [part.state_dict() for part in optimiser.parts]
            with replacing(checkpoint) as file:
                torch.save({"run": run, "step": step + 1, "network": network.state_dict(), "optimiser": states}, file)
            saved_at = time.monotonic()


def _set_training(network: Network, recipe: Recipe) -> None:
    """Hold still whatever the recipe does not train."""
    network.train().requires_grad_(not recipe.head_only)
    network.head.requires_grad_(True)
    head = set(network.head.modules())
    for layer in network.modules():
        is_held = recipe.frozen_statistics or (recipe.head_only and layer not in head)
        if is_held and isinstance(layer, torch.nn.BatchNorm2d):
            layer.eval()


def _gives_photos(recipe: Recipe, examples: Sequence[Example], earlier: Card | None) -> bool:
    """Whether the model will be one for finished photos."""
    kinds = {example.finished for example in examples} if recipe.simulate == "nothing" else {recipe.simulate == "photo"}
    if len(kinds) > 1:
        raise UncastError("the datasets mix sensor RGB with finished photos; this recipe takes one kind at a time")
    if earlier and kinds != {earlier.domain == "photo"}:
        raise UncastError(f"{recipe.start} is a {earlier.domain} model, and this run would train the other kind")
    return kinds.pop()


def _device(name: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name != "auto" and not present[name]:
        raise UncastError(f"torch finds no {name} device")
    return torch.device(next(kind for kind, there in present.items() if there) if name == "auto" else name)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _resume(checkpoint: Path | None, run: str, network: Network, optimiser: Optimiser) -> int:
    """The number of steps that are done already."""
    if not checkpoint or not checkpoint.exists():
        return 0
    with naming(checkpoint, "a damaged checkpoint; delete it to start again"):
        state = torch.load(checkpoint, "cpu", weights_only=True)
        if state["run"] != run:
            raise UncastError("belongs to a run with other settings or data; delete it, or choose another output")
        network.load_state_dict(state["network"])
        for part, saved in zip(optimiser.parts, state["optimiser"], strict=True):
            part.load_state_dict(saved)
        return state["step"]
