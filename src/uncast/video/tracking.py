"""Follow the light through a sequence of frames."""

from typing import Any

from uncast import api
from uncast.api.sources import Source
from uncast.colour.spaces import ColourSpace
from uncast.core.averaging import blend, distance
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.correction.correction import Correction
from uncast.errors import UsageError
from uncast.video.cuts import CutDetector

LOOKS = 3
"""Estimates of one light in each smoothing span. Neighbouring frames say much the same."""
LEAST_SLACK, MOST_SLACK = 0.19, 1.0
"""Degrees by which a light may miss its goal and stay still. Between them, it is the scatter of the estimates."""
PATTERN_SHARE = 0.4
"""How much of a map's pattern comes from the newest frame. It has to move with the picture."""


class Tracker:
    """Corrects frames one after another with a light that changes smoothly, and starts afresh at a cut.

    Args:
        method: As for `correct`, whose other options apply too. It may be a whole `Edit`.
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
        **options: Any,
    ) -> None:
        if not (smoothing >= 1 and max_step > 0):
            raise UsageError("smoothing must be at least 1, and max_step above 0")
        self.edit = api.prepared(Edit.of(method, **options))
        self.smoothing, self.max_step, self.lock = smoothing, max_step, lock
        self._ready: tuple[Illuminant, ColourSpace, Correction] | None = None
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
        self._mean: Illuminant | None = None
        self._trust = self._scatter = 0.0

    def measure(self, image: Image) -> Illuminant:
        """The light of a frame, without smoothing: the same object until it is estimated again. Sets `cut`."""
        self.cut = self._is_cut(image)
        self._age += 1
        seen = self._seen
        # A map cannot wait, and nor can the first picture after black frames.
        if seen is None or self.cut or not seen.is_global or seen.confidence == 0 or self._is_due():
            self._seen, self._age = api.find_light(image, self.edit), 0
        assert self._seen is not None
        return self._seen

    def estimate(self, frame: Source) -> Illuminant:
        """The light to apply to the next frame."""
        seen = self.measure(api.opened(frame, self.edit))
        trust = float(seen.confidence != 0)  # Black frames, as before a fade-in, tell nothing.
        if self.light is None or self._mean is None or self.cut or not self._trust or self.edit.gives_light:
            self.light, self._mean, self._trust, self._scatter = seen, seen.pooled(), trust, 0.0
        elif trust and not self.lock:
            self._trust = self._trust * (1 - 1 / self.smoothing) + 1
            self._mean = blend(self._mean, seen.pooled(), 1 / self._trust)
            if self._age == 0:
                self._scatter += (distance(seen, self._mean) - self._scatter) / LOOKS
            self.light = self._step(self.light, self._mean, seen)
        return self.light

    def correct(self, frame: Source) -> Any:
        """The next frame without its cast: the same kind of thing as `frame`."""
        image = api.opened(frame, self.edit)
        return api.like(frame, self.apply(image, self.estimate(image)))

    def apply(self, image: Image, light: Illuminant) -> Image:
        """`image` without `light`'s cast. The correction is prepared again only when the light has moved."""
        space = image.space
        if self._ready is None or self._ready[0] is not light or self._ready[1] != space:
            self._ready = light, space, Correction.of(space, light, self.edit)
        return self._ready[2].apply(image)

    def _is_due(self) -> bool:
        return not self.lock and self._age >= self.smoothing // LOOKS

    def _step(self, previous: Illuminant, goal: Illuminant, seen: Illuminant) -> Illuminant:
        gap = distance(previous, goal)
        slack = min(max(self._scatter, LEAST_SLACK), MOST_SLACK)
        if seen.is_global and self.smoothing > 1 and gap < slack:
            return previous  # A light that holds still needs no new tables, and encodes sooner and smaller.
        overall = blend(previous.pooled(), goal, min(1, self.max_step / (gap + 1e-12)))
        if seen.is_global:
            return overall
        return blend(previous.recoloured(overall), seen.recoloured(overall), PATTERN_SHARE).recoloured(overall)
