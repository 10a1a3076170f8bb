"""Run a model file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from uncast.colour.spaces import IDENTITY, are_same
from uncast.core.bands import out_of_turn
from uncast.core.illuminant import FAINTEST, NEUTRAL, Illuminant
from uncast.core.image import as_stored, upright
from uncast.core.preview import Preview, resized
from uncast.errors import UncastError, naming
from uncast.estimators import framing, upsampling, veils
from uncast.estimators.card import FACTS, KEY, Card
from uncast.estimators.monochrome import is_monochrome

HALF_SURE = 4.0
"""The expected error in degrees at which confidence is one half."""


def model_pixels(preview: Preview) -> np.ndarray:
    """What networks see of a preview, in training and in use: sensor RGB or linear sRGB, with 0 at holes."""
    if preview.encoding == "raw":
        return preview.valid_pixels()
    # Under a deep cast much of a finished photo is clipped in one channel, and the other two still tell.
    pixels = preview.pixels
    if preview.to_srgb is not None and not are_same(preview.to_srgb, IDENTITY):
        pixels = (pixels @ preview.to_srgb.T.astype(np.float32)).clip(0, 1)
    if preview.encoding == "linear" and preview.mask.any():  # Linear data has no set exposure: give it a photo's.
        pixels = (pixels * np.float32(0.8 / np.quantile(pixels[preview.mask], 0.99).clip(1e-9))).clip(0, 1)
    return pixels


class Model:
    """An estimator that runs an ONNX file with a model card. Safe to call from several threads."""

    def __init__(self, source: str | os.PathLike[str] | bytes) -> None:
        # It would queue telemetry in the user's home folder. Its function for turning that off comes too late.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self.source = source
        self.name = "the model" if isinstance(source, bytes) else os.fspath(source)
        with naming(self.name, "damaged, or not a model file"):
            data = source if isinstance(source, bytes) else Path(source).read_bytes()
            self._session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
            self.card = Card.from_json(self._session.get_modelmeta().custom_metadata_map.get(KEY))
            if self._session.get_inputs()[0].shape[1:3] != list(self.card.size):
                raise UncastError("the model is damaged: its card and its graph differ on the input's size")
        self._outputs = [output.name for output in self._session.get_outputs()]
        self.preview_size = 512 if max(self.card.size) > 128 else 256

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return Model, (self.source,)

    def run(self, pixels: np.ndarray) -> dict[str, np.ndarray]:
        """The graph's outputs by name, for one (height, width, 3) input of the card's size."""
        with naming(self.name, "the model failed"):
            results = self._session.run(None, {"pixels": np.ascontiguousarray(pixels)[None]})
            if not all(np.isfinite(result).all() for result in results):
                raise UncastError("the model is damaged: its output is not finite")
        return {name: result[0] for name, result in zip(self._outputs, results, strict=True)}

    def __call__(self, preview: Preview) -> Illuminant:
        return self.each([preview])[0]

    def each(self, previews: Sequence[Preview]) -> list[Illuminant]:
        """A light for each preview. A step is done for all of them before the next, so its code stays in the cache."""
        for preview in previews:
            self._check_domain(preview)
        if self.card.domain == "raw":
            return [light for light, _ in self._lights(previews)]
        windows = [framing.inside_border(preview.pixels) for preview in previews]
        photos = [preview.crop(*window) for preview, window in zip(previews, windows, strict=True)]
        lights = [veils.with_any_veil(photo, *found) for photo, found in zip(photos, self._lights(photos), strict=True)]
        return list(map(_over_border, lights, previews, windows, strict=True))

    def _check_domain(self, preview: Preview) -> None:
        if self.card.domain == "raw" and preview.encoding != "raw":
            raise UncastError(
                f"{Path(self.name).stem} was trained on sensor RGB and would tint a finished photo: use auto, "
                "or state the encoding raw if this is sensor data"
            )
        if self.card.domain == "photo" and preview.encoding == "raw":
            raise UncastError(
                f"{Path(self.name).stem} was trained on finished photos and cannot read sensor RGB: use auto"
            )

    def _lights(self, previews: Sequence[Preview]) -> list[tuple[Illuminant, dict[str, float]]]:
        """For each, the network's light and the probability of each of the `FACTS` that it knows."""
        pictures = [model_pixels(preview) for preview in previews]
        inputs = [resized(picture, *self.card.size) for picture in pictures]
        turns = [self._turns(pixels) for pixels in inputs]
        with out_of_turn():
            outputs = list(map(self._run_turned, inputs, turns, strict=True))
        return list(map(self._light, previews, pictures, outputs, strict=True))

    def _turns(self, pixels: np.ndarray) -> dict[int, float]:
        """The orientations in which to run the network, with their shares. None, if there is nothing to go by."""
        if not self._holds_evidence(pixels):
            return {}
        return framing.standard_orientations(pixels) if self.card.any_orientation else {1: 1.0}

    def _run_turned(self, pixels: np.ndarray, turns: dict[int, float]) -> dict[str, np.ndarray]:
        outputs: dict[str, np.ndarray] = {}
        for turn, share in turns.items():
            for name, value in self.run(upright(pixels, turn)).items():
                outputs[name] = outputs.get(name, 0) + share * (as_stored(value, turn) if value.ndim > 1 else value)
        return outputs

    def _light(
        self, preview: Preview, picture: np.ndarray, outputs: dict[str, np.ndarray]
    ) -> tuple[Illuminant, dict[str, float]]:
        if not outputs:
            return replace(NEUTRAL, confidence=0.0), {}
        cells = outputs["light"].clip(FAINTEST)
        if self.card.output == "map" and self.card.upsampling == "box":
            cells = upsampling.box_smoothed(cells, *self.card.size)
        elif self.card.output == "map":
            cells = upsampling.along_edges(cells, picture)
        facts = {name: float(outputs["facts"][FACTS.index(name)]) for name in self.card.facts}
        light = Illuminant(
            cells,
            confidence=1 / (1 + (float(outputs["error"]) / HALF_SURE) ** 2) if "error" in outputs else None,
            confidence_map=outputs.get("attention"),
            to_srgb=None if self.card.domain == "raw" else IDENTITY,
            mixed=facts.get("mixed"),
        )
        return light.in_space(preview.to_srgb), facts

    def _holds_evidence(self, pixels: np.ndarray) -> bool:
        if self.card.domain == "raw":  # A missing channel is no light's doing.
            return all(channel.any() for channel in pixels.transpose(2, 0, 1))
        return not is_monochrome(pixels)


def _over_border(light: Illuminant, preview: Preview, window: tuple[slice, slice]) -> Illuminant:
    """The light of a window of `preview`, with its map continued over the rest."""
    (rows, columns), (height, width) = window, preview.mask.shape
    inside = preview.mask[window].shape
    if light.is_global or inside == (height, width):
        return light
    margins = (rows.start, height - rows.stop), (columns.start, width - columns.stop), (0, 0)
    return replace(light, map=np.pad(light.upsampled(*inside), margins, "edge"))
