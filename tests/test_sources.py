"""Batches, tensors, bytes and file objects."""

import copy
import io
import pickle
import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
import PIL.Image
import pytest
import torch
from conftest import WARM, difference
from torchvision import tv_tensors
from torchvision.transforms import v2

import uncast
from uncast.core.bands import using_cores


@pytest.fixture(scope="module")
def batch(balanced):
    small = balanced[::4, ::4]
    return np.stack([small, uncast.correct(small, 1 / WARM), uncast.correct(small, WARM), small[..., [1, 1, 1]]])


@pytest.mark.parametrize("options", [{}, {"local": True}, {"method": "pca", "warmth": 9}, {"kelvin": 4000}])
@pytest.mark.parametrize("cores", [1, 3])
def test_a_batch_gives_what_single_calls_give(batch, options, cores):
    with using_cores(cores):
        fixed = uncast.correct(batch, **options)
    assert fixed.dtype == batch.dtype
    assert np.array_equal(fixed, [uncast.correct(pixels, **options) for pixels in batch])


def test_a_batch_gives_a_light_for_each_image_and_mask(batch):
    masks = np.random.default_rng(0).random(batch.shape[:3]) < 0.1
    for given, each in ((masks, masks), (masks[0], [masks[0]] * 4)):
        lights = uncast.estimate(batch, "grey-world", mask=given)
        singles = [uncast.estimate(x, "grey-world", mask=mask) for x, mask in zip(batch, each, strict=True)]
        assert np.array_equal([light.rgb for light in lights], [light.rgb for light in singles])


def test_the_image_that_fails_within_a_group_is_named(batch):
    with using_cores(1), pytest.raises(uncast.UncastError, match="image 2 of the batch"):
        uncast.correct(batch * np.uint8([1, 1, 0, 1])[:, None, None, None], region=(20, 20, 9, 9))


def test_an_empty_batch(batch):
    assert uncast.correct(batch[:0]).shape == batch[:0].shape and uncast.estimate(batch[:0]) == []


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32, torch.float64, torch.float16, torch.bfloat16])
def test_tensors_come_back_as_they_went_in(batch, dtype):
    top = 255 if dtype == torch.uint8 else 1
    tensors = (torch.from_numpy(batch).permute(0, 3, 1, 2).double() * top / 255).to(dtype).contiguous()
    before, expected = tensors.clone(), uncast.correct(batch, "grey-world")
    for given, wanted in ((tensors, expected), (tensors[1], expected[1])):
        fixed = uncast.correct(given, "grey-world")
        assert (fixed.shape, fixed.dtype, fixed.device) == (given.shape, dtype, given.device) and fixed.is_contiguous()
        assert difference(fixed.double().movedim(-3, -1) * 255 / top, wanted).max() < 2
    assert torch.equal(tensors, before)


@pytest.mark.parametrize("channels", [1, 4])
def test_grey_and_alpha_in_a_tensor_are_kept(channels):
    tensor = torch.rand(channels, 20, 30, requires_grad=True)
    fixed = uncast.correct(tensor, WARM)
    assert fixed.shape == tensor.shape and torch.equal(fixed[-1], tensor[-1]) and fixed.data_ptr() != tensor.data_ptr()


def test_the_transform_composes_and_pickles(batch):
    steps = [v2.ToImage(), uncast.WhiteBalance(strength=0.8), v2.ToDtype(torch.float32, scale=True)]
    fixed, label = pickle.loads(pickle.dumps(v2.Compose(steps)))(PIL.Image.fromarray(batch[1]), 7)
    assert label == 7 and isinstance(fixed, tv_tensors.Image)
    assert difference(fixed.permute(1, 2, 0) * 255, uncast.correct(batch[1], strength=0.8)).max() < 0.01
    with pytest.raises(uncast.UncastError, match="did you mean grey-world"):
        uncast.WhiteBalance("grey-wrld")


def test_bytes_come_back_as_the_same_file_would(photo, tmp_path):
    uncast.write(uncast.correct(photo), tmp_path / "fixed.jpg")
    assert uncast.correct(photo.read_bytes()) == (tmp_path / "fixed.jpg").read_bytes()
    assert np.array_equal(uncast.correct(io.BytesIO(photo.read_bytes())).pixels, uncast.correct(photo).pixels)
    assert np.array_equal(uncast.estimate(photo.read_bytes()).rgb, uncast.estimate(photo).rgb)


def test_bytes_that_need_no_change_are_not_encoded_again(photo):
    assert uncast.correct(photo.read_bytes(), "none") == photo.read_bytes()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (np.zeros((2, 3, 8, 8), np.uint8), {}, r"\(count, height, width, 3\)"),
        (np.zeros((1, 2, 8, 8, 3), np.uint8), {}, "shape"),
        (np.zeros((2, 8, 8, 3), np.float32), {}, "state their encoding"),
        (np.zeros((8, 8, 3), bool), {}, "integers or floats"),
        (np.zeros((8, 8, 3), complex), {"encoding": "srgb"}, "integers or floats"),
        (np.ones((2, 8, 8, 3), np.uint8), {"mask": np.ones((3, 8, 8))}, "3 masks for 2"),
        (
            np.arange(2, dtype=np.uint8)[::-1, None, None, None] * np.ones((8, 8, 3), np.uint8),
            {"region": (0, 0, 2, 2)},
            "image 1",
        ),
        (torch.zeros(8, 8, 3), {}, r"\(3, height, width\)"),
        (torch.zeros(8, 8), {}, r"\(3, height, width\)"),
        (torch.zeros(3, 8, 8, dtype=torch.int64), {}, "state their encoding"),
        (torch.linspace(-2, 2, 192).reshape(3, 8, 8), {}, "before you normalise"),
        (torch.full((3, 8, 8), 100.0), {}, "white="),
        ([[1, 2, 3]], {}, "not list"),
        (b"not a picture at all", {}, "bytes"),
        (io.StringIO("text"), {}, '"rb"'),
    ],
)
def test_bad_sources_are_explained(source, options, message):
    with pytest.raises(uncast.UncastError, match=message):
        uncast.correct(source, **options)


def test_being_grey_does_not_depend_on_strides():
    values = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5
    grey = uncast.Image(values)
    for twin in (pickle.loads(pickle.dumps(grey)), copy.deepcopy(grey), replace(grey, pixels=grey.pixels.copy())):
        assert twin.is_grey and np.array_equal(uncast.correct(twin, WARM).pixels, grey.pixels)
    assert not replace(grey, pixels=grey.pixels + np.uint8([1, 0, 0])).is_grey
    view = np.broadcast_to(values[..., None], (6, 8, 3))
    assert np.array_equal(uncast.correct(view, WARM), uncast.correct(view.copy(), WARM))


@pytest.mark.parametrize("module", ["PIL.Image", "torch"])
def test_a_library_that_another_thread_is_still_importing_does_no_harm(photo, monkeypatch, module):
    expected = uncast.estimate(photo, "grey-world")
    monkeypatch.setitem(sys.modules, module, ModuleType(module))
    assert np.array_equal(uncast.estimate(photo, "grey-world").rgb, expected.rgb)
