"""Correct a picture with a palette by changing only the palette."""

from collections.abc import Iterable

import numpy as np


def palette_for(indices: np.ndarray, pixels: np.ndarray, palette: np.ndarray) -> np.ndarray | None:
    """`palette` changed so that `indices` give `pixels`, or None if no palette can."""
    if indices.shape != pixels.shape[:2] or pixels.dtype != palette.dtype:
        return None
    palette = palette.copy()
    palette[indices] = pixels
    return palette if np.array_equal(palette[indices], pixels) else None


def recoloured(palettes: list[bytes], pictures: Iterable[tuple[np.ndarray, np.ndarray]]) -> list[bytes] | None:
    """8-bit RGB palettes changed so that pictures drawn with them go from their old to their new pixels.

    `pictures` gives the (N, 3) colours that show, before and after. None if one colour would have to become two.
    """
    entries = [np.frombuffer(palette, np.uint8).reshape(-1, 3) for palette in palettes]
    keys, first = np.unique(_keys(np.concatenate(entries)), return_index=True)
    colours, settled = np.concatenate(entries)[first], np.zeros(len(keys), bool)
    for old, new in pictures:
        indices = np.searchsorted(keys, _keys(old)).clip(max=len(keys) - 1)
        changed = palette_for(indices[None], new[None], colours)
        if changed is None or not np.array_equal(changed[settled], colours[settled]):
            return None
        colours, settled[indices] = changed, True
    return [colours[np.searchsorted(keys, _keys(palette))].tobytes() for palette in entries]


def count(pixels: np.ndarray) -> int:
    """How many colours 8-bit RGB pixels have."""
    return len(np.unique(_keys(pixels)))


def _keys(colours: np.ndarray) -> np.ndarray:
    return colours @ np.array([1 << 16, 1 << 8, 1], np.int32)
