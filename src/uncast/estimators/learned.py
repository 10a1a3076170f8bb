"""Run a model file."""

import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from uncast.core.colour import IDENTITY
from uncast.core.errors import UncastError, naming
from uncast.core.illuminant import FAINTEST, NEUTRAL, Illuminant
from uncast.core.image import as_stored, upright
from uncast.core.preview import Preview, resized
from uncast.estimators import upsampling
from uncast.estimators.card import KEY, Card

HALF_SURE = 4.0
"""The expected error in degrees at which confidence is one half."""


def model_pixels(preview: Preview) -> np.ndarray:
    """What networks see of a preview, in training and in use: sensor RGB or linear sRGB, with 0 at holes."""
    if preview.encoding == "raw":
        return preview.valid_pixels()
    # Under a deep cast much of a finished photo is clipped in one channel, and the other two still tell.
    pixels = preview.pixels
    if preview.to_srgb is not None and not np.array_equal(preview.to_srgb, IDENTITY):
        pixels = cv2.transform(pixels, preview.to_srgb).clip(0, 1)
    if preview.encoding == "linear" and preview.mask.any():  # Linear data has no set exposure: give it a photo's.
        pixels = (pixels * np.float32(0.8 / np.quantile(pixels[preview.mask], 0.99).clip(1e-9))).clip(0, 1)
    return pixels


class Model:
    """An estimator that runs an ONNX file with a model card. Safe to call from several threads."""

    def __init__(self, source: str | os.PathLike[str] | bytes) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self.source = source
        self.name = "the model" if isinstance(source, bytes) else os.fspath(source)
        with naming(self.name, "damaged, or not a model file"):
            data = source if isinstance(source, bytes) else Path(source).read_bytes()
            self._session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
            self.card = Card.from_json(self._session.get_modelmeta().custom_metadata_map.get(KEY))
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
        if (preview.encoding == "raw") != (self.card.domain == "raw"):
            raise UncastError(
                f"{Path(self.name).stem} was trained on sensor RGB and would tint a finished photo: use auto, "
                "or state the encoding raw if this is sensor data"
                if self.card.domain == "raw"
                else f"{Path(self.name).stem} was trained on finished photos and cannot read sensor RGB: use auto"
            )
        picture = model_pixels(preview)
        pixels = resized(picture, *self.card.size)
        # A missing channel is no light's doing, and a finished picture of one flat colour is a graphic.
        mean, spread = cv2.meanStdDev(pixels)
        if not (mean.all() if self.card.domain == "raw" else spread[1, 0] > 1e-5):
            return replace(NEUTRAL, confidence=0.0)
        if self.card.domain == "photo" and np.allclose(pixels[::4, ::4], pixels[::4, ::4, 1:2], 0.01, 1e-4):
            return replace(NEUTRAL, confidence=0.0)  # Black and white.
        turn = _standard_orientation(pixels) if self.card.any_orientation else 1
        outputs = self.run(upright(pixels, turn))
        cells = np.ascontiguousarray(as_stored(outputs["light"], turn).clip(FAINTEST))
        if self.card.output == "map":
            by_box = self.card.upsampling == "box"
            cells = (
                upsampling.box_smoothed(cells, *self.card.size) if by_box else upsampling.along_edges(cells, picture)
            )
        return Illuminant(
            cells,
            confidence=1 / (1 + (float(outputs["error"]) / HALF_SURE) ** 2) if "error" in outputs else None,
            confidence_map=as_stored(outputs["attention"], turn) if "attention" in outputs else None,
            to_srgb=None if self.card.domain == "raw" else IDENTITY,
        ).in_space(preview.to_srgb)


def _standard_orientation(pixels: np.ndarray) -> int:
    """The turn that puts a square picture's brightness towards the top, and less so towards the left.

    All eight orientations of a photo then give the network the same input, and so the same light.
    """
    ramp = np.linspace(-1, 1, len(pixels))
    green = np.sqrt(pixels[..., 1])
    down, right = green.sum(1) @ ramp, green.sum(0) @ ramp
    if abs(down) >= abs(right):
        return {(False, False): 1, (False, True): 2, (True, True): 3, (True, False): 4}[down > 0, right > 0]
    return {(False, False): 5, (False, True): 6, (True, True): 7, (True, False): 8}[right > 0, down > 0]
