"""Run a model file."""

import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from uncast.colour.spaces import IDENTITY
from uncast.core.illuminant import FAINTEST, NEUTRAL, Illuminant
from uncast.core.image import as_stored, upright
from uncast.core.preview import Preview, resized
from uncast.errors import UncastError, naming
from uncast.estimators import upsampling
from uncast.estimators.card import KEY, Card

HALF_SURE = 4.0
"""The expected error in degrees at which confidence is one half."""
NEAR_TIE = 0.04
"""The lead, as a share of its score, from which the best orientation is used alone."""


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
        outputs: dict[str, np.ndarray] = {}
        for turn, share in (_standard_orientations(pixels) if self.card.any_orientation else {1: 1.0}).items():
            for name, value in self.run(upright(pixels, turn)).items():
                outputs[name] = outputs.get(name, 0) + share * (as_stored(value, turn) if value.ndim > 1 else value)
        cells = np.ascontiguousarray(outputs["light"].clip(FAINTEST))
        if self.card.output == "map":
            by_box = self.card.upsampling == "box"
            cells = (
                upsampling.box_smoothed(cells, *self.card.size) if by_box else upsampling.along_edges(cells, picture)
            )
        return Illuminant(
            cells,
            confidence=1 / (1 + (float(outputs["error"]) / HALF_SURE) ** 2) if "error" in outputs else None,
            confidence_map=outputs.get("attention"),
            to_srgb=None if self.card.domain == "raw" else IDENTITY,
        ).in_space(preview.to_srgb)


def _standard_orientations(pixels: np.ndarray) -> dict[int, float]:
    """The turn that puts a square picture's brightness towards the top, and less so towards the left, with its share.

    All eight orientations of a photo then give the network the same input, and so the same light. Near a tie the
    runner-up gets a share too, so that a trifling change to the photo cannot make its light jump.
    """
    ramp = np.linspace(1, -1, len(pixels))
    green = np.sqrt(pixels[..., 1])
    up, left = float(green.sum(1) @ ramp), float(green.sum(0) @ ramp)
    turned = [(up, left), (up, -left), (-up, -left), (-up, left), (left, up), (left, -up), (-left, -up), (-left, up)]
    scores = {turn: 2 * top + side for turn, (top, side) in enumerate(turned, 1)}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    share = 0.5 - (scores[best] - scores[second]) / (NEAR_TIE * scores[best] + 1e-12) / 2
    return {best: 1 - share, second: share} if share > 0 else {best: 1.0}
