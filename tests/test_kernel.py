"""Every fast path against the plain NumPy function."""

import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import WARM, difference

import uncast
from uncast.colour import spaces
from uncast.colour.camera import Camera
from uncast.colour.curves import HLG, LINEAR, PQ, Gamma
from uncast.core.bands import paged_in, using_cores
from uncast.core.levels import Levels
from uncast.correction import finished, nodes, running
from uncast.correction.correction import Correction
from uncast.correction.transform import Transform

MAP = np.random.default_rng(1).uniform(0.7, 1.3, (5, 7, 3)) * WARM
LIGHTS = {"warm": WARM, "cool": [0.6, 1, 1.7], "green": [1, 1.3, 0.9], "deep": [1.6, 1, 0.2], "map": MAP}
BT2020 = spaces.to_srgb(spaces.BT2020)
SPACES = {
    "srgb": {},
    "p3": {"matrix": spaces.to_srgb(spaces.DISPLAY_P3)},
    "adobe": {"matrix": spaces.to_srgb(spaces.ADOBE_RGB), "curve": Gamma(2.2)},
    "linear": {"encoding": "linear"},
    "sensor": {"encoding": "raw"},
    "sensor with a curve": {"encoding": "raw", "curve": Gamma(2.2)},
    "camera": {"encoding": "raw", "camera": Camera()},
    "pq": {"curve": PQ, "matrix": BT2020},
    "hlg": {"curve": HLG, "matrix": BT2020},
}


def whole_gamut(dtype, height=120, width=200):
    """Random colours, of which more than half lie on a face, an edge or a corner of the cube."""
    values = np.random.default_rng(0).uniform(-0.2, 1.2, (height, width, 3)).clip(0, 1)
    return (values if np.dtype(dtype).kind == "f" else np.rint(values * np.iinfo(dtype).max)).astype(dtype)


def fractions(image):
    return image.pixels.astype(float) / image.levels.white


@pytest.fixture
def both_ways(monkeypatch):
    """Gives what NumPy makes of some work, once the kernel has made the very same."""

    def run(work):
        results = []
        for threshold in (np.inf, 0):
            monkeypatch.setattr(running, "KERNEL_PAYS_FROM", threshold)
            results.append(work())
        assert np.array_equal(*(getattr(result, "pixels", result) for result in results))
        return results[0]

    return run


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_every_path_is_within_a_code_of_the_function(both_ways, dtype, space, light):
    image = uncast.Image(whole_gamut(dtype), **SPACES[space])
    correction = Correction.of(image.space, uncast.Illuminant(LIGHTS[light]), uncast.Edit())
    fixed = both_ways(lambda: correction.apply(image))
    exact = correction(fractions(image)).clip(0, 1)
    assert difference(np.rint(fractions(fixed) * 255), np.rint(exact * 255)).max() <= 1


@pytest.mark.parametrize("encoding", ["linear", "raw"])
@pytest.mark.parametrize("light", [WARM, MAP], ids=["one", "map"])
def test_gains_on_linear_data_are_exact(both_ways, encoding, light):
    image = uncast.Image(whole_gamut(np.uint16), encoding)
    correction = Correction.of(image.space, uncast.Illuminant(light), uncast.Edit())
    assert (
        difference(both_ways(lambda: correction.apply(image)).pixels, correction(fractions(image)) * 65535).max() < 0.6
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_the_kernel_applies_a_transform_that_is_no_white_balance(both_ways, dtype):
    def swirl(colours):
        return colours[:, [1, 2, 0]] * 0.6 + 0.5 * np.sin(2 * colours) - 0.1

    image = uncast.Image(whole_gamut(dtype))
    fixed = both_ways(lambda: Correction(image.space, Transform(curves=np.sqrt, function=swirl)).apply(image))
    exact = swirl(np.sqrt(fractions(image)).reshape(-1, 3)).clip(0, 1)
    assert difference(np.rint(fractions(fixed).reshape(-1, 3) * 255), np.rint(exact * 255)).max() <= 1


def test_sixteen_bits_keep_their_steps(both_ways):
    ramp = np.repeat(np.arange(65536, dtype=np.uint16).reshape(256, 256, 1), 3, axis=2)
    fixed = both_ways(lambda: uncast.correct(ramp, [1.15, 1, 0.8], encoding="srgb")).reshape(-1, 3).astype(int)
    steps = np.diff(fixed, axis=0)
    assert steps.min() >= 0 and steps.max() <= 3 and len(np.unique(fixed, axis=0)) > 64_000


@pytest.mark.parametrize("light", ["warm", "map"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_the_layout_in_memory_does_not_matter(both_ways, dtype, light):
    pixels = whole_gamut(dtype, 131, 270)
    planar = np.moveaxis(np.moveaxis(pixels, 2, 0).copy(), 0, 2)
    with_alpha = np.dstack([pixels, pixels[..., 0]])[..., :3]
    flipped = pixels[..., ::-1], pixels[::-1], pixels[:, ::-1], pixels[::-1, ::-1, ::-1]
    turned = pixels.swapaxes(0, 1), np.rot90(pixels), np.rot90(pixels, 3)
    for view in (planar, with_alpha, pixels[::2, ::2], pixels[:, :9], np.asfortranarray(pixels), *flipped, *turned):
        fixed = both_ways(lambda view=view: uncast.correct(view, LIGHTS[light], encoding="srgb"))
        rounding = 0 if light == "warm" else 1 if dtype == np.uint8 else 1e-5  # A turned map is interpolated crosswise.
        assert difference(fixed, uncast.correct(view.copy(), LIGHTS[light], encoding="srgb")).max() <= rounding


@pytest.mark.parametrize("encoding", ["srgb", "linear"])
def test_values_out_of_range_are_safe_in_the_kernel(both_ways, encoding):
    pixels = whole_gamut(np.float32)
    pixels[0, :6, 0] = np.nan, np.inf, -np.inf, -3, 1e38, 1.5
    fixed = both_ways(lambda: uncast.correct(pixels, MAP, encoding=encoding, white=1))
    assert np.array_equal(fixed, uncast.correct(np.nan_to_num(pixels).clip(0, 1), MAP, encoding=encoding))


def test_levels_and_unusual_dtypes_reach_the_kernel(both_ways):
    codes = whole_gamut(np.uint16) // 16
    exact = uncast.correct(Levels(64, 4000, LINEAR).fractions(codes), WARM, encoding="srgb") * 3936 + 64
    for dtype in ("u2", ">u2", "i4"):
        pixels = codes.astype(dtype)
        fixed = both_ways(lambda pixels=pixels: uncast.correct(pixels, WARM, encoding="srgb", black=64, white=4000))
        assert fixed.dtype == pixels.dtype and difference(fixed, exact).max() < 0.51


def corrected_on_threads():
    with using_cores(3):
        return uncast.correct(whole_gamut(np.uint8, 1000, 1600), MAP)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_threads_change_nothing_and_survive_a_fork(monkeypatch):
    monkeypatch.setattr(running, "KERNEL_PAYS_FROM", 0)
    threaded = corrected_on_threads()
    with using_cores(1):
        assert np.array_equal(threaded, uncast.correct(whole_gamut(np.uint8, 1000, 1600), MAP))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(corrected_on_threads).get(60), threaded)


def test_the_formula_on_a_grid_is_the_formula():
    light = uncast.Illuminant(LIGHTS["deep"])
    assert abs(finished.balanced_nodes(20, light) - finished.balanced(nodes.colours(20), light)).max() < 1e-5


def test_a_result_paged_in_early_is_the_same():
    pixels = np.tile(whole_gamut(np.uint8), (30, 16, 1))
    with using_cores(2):
        with paged_in(pixels) as blank:
            assert blank.shape == pixels.shape
        fixed = uncast.correct(pixels, WARM)
    assert np.array_equal(fixed, np.tile(uncast.correct(whole_gamut(np.uint8), WARM), (30, 16, 1)))


def test_cached_code_runs_without_numbas_compiler():
    code = "import sys, numpy; from uncast.correction.running import load_kernel; load_kernel(numpy.uint8); "
    subprocess.run([sys.executable, "-c", code], check=True)
    subprocess.run([sys.executable, "-c", code + "assert 'numba.np.linalg' not in sys.modules"], check=True)


def test_a_small_photo_loads_no_numba_torch_or_opencv(photo):
    code = "import sys, uncast; uncast.correct(sys.argv[1]); assert not {'numba', 'torch', 'cv2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code, photo], check=True)


@pytest.mark.parametrize("has_cache", [True, False])
def test_compiled_code_goes_to_the_cache_or_nowhere(tmp_path, has_cache):
    (install := tmp_path / "install").mkdir()
    (install / "loop.py").write_text("from uncast.core.compiling import compiler\nf = compiler()(lambda x: x + 1)\n")
    if not has_cache:
        (tmp_path / "cache").touch()  # No folder can be made in it, even by root.
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    code = "import loop; assert loop.f(1) == 2"
    subprocess.run([sys.executable, "-Bc", code], cwd=install, env=environment, check=True)
    assert [path.name for path in install.iterdir()] == ["loop.py"]
    assert bool(list(tmp_path.rglob("*.nbc"))) == has_cache
