"""Run the simulator that a recipe names."""

from dataclasses import replace

import torch
from torch.nn.functional import affine_grid, grid_sample

from uncast.training.batch import Batch, joined
from uncast.training.settings import Recipe
from uncast.training.simulation.chance import rand, randn, reseed
from uncast.training.simulation.finishing import as_previewed, tone_mapped
from uncast.training.simulation.photos import photos
from uncast.training.simulation.sensors import sensor_images


def simulate(batch: Batch, recipe: Recipe, seed: int = 0) -> Batch:
    reseed(seed)
    if recipe.simulate == "sensor":
        batch = sensor_images(batch, recipe)
    elif recipe.simulate == "photo":
        batch = photos(batch, recipe, recipe.gives_map)
    if recipe.colour:
        gains = 1 + recipe.colour * (2 * rand(len(batch), 1, 1, 3) - 1)
        batch = replace(batch, pixels=batch.pixels * gains, truth=batch.truth * gains)
    if not recipe.steadiness:
        return batch
    twins = _twins(batch, recipe.flips)
    if recipe.simulate == "photo":
        twins = replace(
            twins, pixels=as_previewed(tone_mapped(twins.pixels), twins.pixels.sum(-1, keepdim=True).sign())
        )
    return joined([batch, twins])


def _twins(batch: Batch, flips: int) -> Batch:
    """The same pictures cropped a little, turned and with new noise, for which the answers should be the same."""
    count = len(batch)
    zoom = 1 - 0.12 * rand(count, 2)
    shift = (1 - zoom) * (2 * rand(count, 2) - 1)
    mirrored = (rand(count, 2) < 0.5) & torch.tensor([flips >= 2, flips >= 4])
    warp = torch.cat([torch.diag_embed(torch.where(mirrored, -zoom, zoom)), shift[..., None]], 2)
    transposed = (rand(count, 1, 1) < 0.3) & (flips == 8)
    warp = torch.where(transposed, warp.flip(1), warp)
    planes = batch.pixels.permute(0, 3, 1, 2)
    grid = affine_grid(warp, list(planes.shape), align_corners=True)
    seen = planes.sum(1, keepdim=True).sign()
    colour, coverage = grid_sample(torch.cat([planes, seen], 1), grid, align_corners=True).split([3, 1], 1)
    colour = (colour / coverage.clamp(min=0.25)).sqrt() + randn(1, *planes.shape[1:]) * 0.006 * rand(count, 1, 1, 1)
    pixels = (colour.square() * (coverage > 0.25)).permute(0, 2, 3, 1)
    if batch.truth.shape[1:3] == (1, 1):
        return replace(batch, pixels=pixels)
    truth = grid_sample(batch.truth.permute(0, 3, 1, 2), grid, "nearest", align_corners=True)
    return replace(batch, pixels=pixels, truth=truth.permute(0, 2, 3, 1))
