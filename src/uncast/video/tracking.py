"""Follow the light through a sequence of frames."""

from dataclasses import replace
from typing import Any

import numpy as np

from uncast import api
from uncast.api.sources import Source, as_image, like
from uncast.core.illuminant import Illuminant, unit
from uncast.core.image import Image
from uncast.core.metrics import angular_error
from uncast.correction import formula
from uncast.errors import UsageError


class CutDetector:
    """A cut changes the picture, or its spread of colours, far more than the frames before it did."""

    LEAST = np.array([0.06, 0.02])
    SURPRISE = 3.5

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._usual: np.ndarray | None = None

    def __call__(self, image: Image) -> bool:
        height, width = image.pixels.shape[:2]
        rows, columns = (((np.arange(48) + 0.5) * side / 48).astype(int) for side in (height, width))
        points = np.sqrt(image.levels.formula(image.pixels[rows].take(columns, axis=1)))
        layout = points.reshape(12, 4, 12, 4, 3).mean((1, 3)).reshape(-1, 3)
        last, self._last = self._last, np.stack([layout, np.sort(layout, axis=0)])
        if last is None:
            return True
        change = abs(self._last - last).mean((1, 2))
        # Straight after a cut nothing is usual yet, and fast motion must not look like a cut on every frame.
        limit = self.LEAST * 2 if self._usual is None else np.maximum(self.LEAST, self.SURPRISE * self._usual)
        is_cut = bool((change > limit).any())
        self._usual = change if self._usual is None else self._usual + 0.2 * (np.minimum(change, limit) - self._usual)
        return is_cut


class Tracker:
    """Corrects frames one after another with a light that changes smoothly, and starts afresh at a cut.

    Args:
        method: As for `correct`, whose other options apply too.
        smoothing: About how many frames the light is averaged over. 1 takes each frame alone.
        max_step: The most degrees that the light may move from one frame to the next.
        lock: Keep each shot's first light for the whole shot.
    """

    def __init__(
        self,
        method: api.Method = "auto",
        *,
        smoothing: float = 20,
        max_step: float = 0.19,
        lock: bool = False,
        strength: float = 1.0,
        warmth: float = 0.0,
        **options: Any,
    ) -> None:
        if not (smoothing >= 1 and max_step > 0):
            raise UsageError("smoothing must be at least 1, and max_step above 0")
        formula.check_controls(strength, warmth)
        self.method = api.given_light(method) or method
        self.smoothing, self.max_step, self.lock = smoothing, max_step, lock
        self.strength, self.warmth = strength, warmth
        self._levels = {name: options.pop(name, None) for name in ("encoding", "black", "white")}
        self._options = options
        self.reset()

    def reset(self) -> None:
        """Forget everything, as at a cut."""
        self.light: Illuminant | None = None
        """The light of the last frame."""
        self.cut = False
        """Whether the last frame began a shot."""
        self._is_cut = CutDetector()
        self._seen: Illuminant | None = None
        self._age = 0
        self._mean, self._trust = np.zeros(3), 0.0

    def measure(self, image: Image) -> Illuminant:
        """The light of a frame, without smoothing. Sets `cut`."""
        self.cut, self._age = self._is_cut(image), self._age + 1
        # Neighbouring frames say much the same, so six looks for each smoothing span are enough. Maps cannot wait.
        if self._seen is None or self.cut or not self._seen.is_global or self._age >= self.smoothing // 6:
            self._seen, self._age = api.estimate(image, self.method, **self._options), 0
        return self._seen

    def estimate(self, frame: Source) -> Illuminant:
        """The light to apply to the next frame."""
        seen, previous = self.measure(as_image(frame, **self._levels)), self.light
        trust = float(seen.confidence != 0)
        if previous is None or self.cut or self._trust == 0:  # Black frames, as before a fade-in, tell nothing.
            self._mean, self._trust, self.light = seen.rgb * trust, trust, seen
            return seen
        if self.lock:
            return previous
        kept = 1 - 1 / self.smoothing
        self._mean, self._trust = self._mean * kept + seen.rgb * trust, self._trust * kept + trust
        goal = unit(self._mean) if self._trust > 1e-6 else previous.rgb
        gap = angular_error(goal, previous.rgb)
        if seen.is_global and gap < self.max_step and self.smoothing > 1:
            return previous  # Too small to see, and a light that holds still compresses better.
        overall = previous.rgb + (goal - previous.rgb) * min(1, self.max_step / (gap + 1e-12))
        # Only the overall colour is smoothed for long: a map's pattern has to move with the picture.
        pattern = seen.map / seen.rgb.clip(1e-3).astype(seen.map.dtype)
        if previous.map.shape == seen.map.shape:
            pattern = 0.4 * pattern + 0.6 * previous.map / previous.rgb.clip(1e-3).astype(seen.map.dtype)
        self.light = replace(seen, map=pattern * overall.astype(seen.map.dtype))
        return self.light

    def correct(self, frame: Source) -> Any:
        """The next frame without its cast: the same kind of thing as `frame`."""
        image = as_image(frame, **self._levels)
        return like(frame, formula.apply(image, self.estimate(image), self.strength, self.warmth))
