import numpy as np
import PIL.Image
import pytest
from conftest import difference

from uncast.core import resampling

PIXELS = np.random.default_rng(0).uniform(0, 255, (120, 900, 3)).astype(np.float32)
LAYOUTS = {
    "interleaved": PIXELS,
    "planar": PIXELS.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "mirrored": PIXELS[::-1, ::-1].copy()[::-1, ::-1],
    "float64": PIXELS.astype(np.float64),
}


def by_pillow(height, width, way):
    return np.dstack([PIL.Image.fromarray(PIXELS[..., channel]).resize((width, height), way) for channel in range(3)])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_resized_as_pillow_does_it(layout):
    pixels, ways = LAYOUTS[layout], PIL.Image.Resampling
    assert difference(resampling.resize(pixels, 40, 100), by_pillow(40, 100, ways.BOX)).max() < 1e-3
    assert difference(resampling.bilinear(pixels, 500, 1000), by_pillow(500, 1000, ways.BILINEAR)).max() < 1e-3
    assert difference(resampling.widened(pixels, 1000).mT, by_pillow(120, 1000, ways.BILINEAR)).max() < 1e-3


def test_no_product_is_large_enough_to_wake_the_threads_of_blas(monkeypatch):
    sizes, matmul = [], np.matmul

    def counted(matrix, rows, out):
        sizes.append(matrix.size * rows.shape[-1])
        matmul(matrix, rows, out=out)

    monkeypatch.setattr(np, "matmul", counted)
    resampling.bilinear(PIXELS, 500, 1000)
    assert 0 < max(sizes) <= 65536 * 4  # OpenBLAS's threshold.
