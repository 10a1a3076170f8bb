"""Show HDR on an ordinary display."""

import numpy as np

from uncast.colour.curves import HLG
from uncast.colour.spaces import ColourSpace

KNEE = 0.6
"""The linear level up to which nothing changes."""


def tone_mapped(linear: np.ndarray, space: ColourSpace, to_own_peak: bool = False) -> np.ndarray:
    """(..., 3) linear light from 0 to `space.peak`, brought to between 0 and 1 in the same primaries.

    A colour's channels are scaled alike, which keeps its hue and its cast. Above the knee the brightest follows
    Reinhard et al. 2002 (eq. 4), so that the peak lands on 1. An ordinary space is returned as it is.

    With `to_own_peak` the brightest value given lands on 1, so a picture that SDR could hold stays as it is. That suits
    an estimate, but would make a clip flicker.
    """
    if not space.is_hdr:
        return linear
    peak = space.peak
    if space.curve == HLG:
        luminance = np.maximum(linear @ space.luminance.astype(linear.dtype), 0)
        linear = linear * luminance[..., None] ** (HLG.SYSTEM_GAMMA - 1)
        peak **= HLG.SYSTEM_GAMMA
    if to_own_peak:
        peak = max(1.0, float(linear.max()))
    brightest = np.maximum(np.maximum(linear[..., 0], linear[..., 1]), np.maximum(linear[..., 2], KNEE))
    over, most = (brightest - KNEE) / (1 - KNEE), (peak - KNEE) / (1 - KNEE)
    shown = KNEE + (1 - KNEE) * over / (1 + over) * (1 + over / most / most)
    return np.clip(linear * (shown / brightest)[..., None], 0, 1)


def as_srgb(linear: np.ndarray, space: ColourSpace) -> np.ndarray:
    """(..., 3) linear light of any display space, as linear sRGB between 0 and 1: tone-mapped, then converted."""
    shown = tone_mapped(linear, space)
    if space.to_srgb is not None:
        shown = shown @ space.to_srgb.T.astype(shown.dtype)
    return np.clip(shown, 0, 1)
