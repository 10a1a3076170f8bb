"""WebP, JPEG XL, BMP and GIF."""

import io

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import PIL.ImageSequence
import PIL.JpegImagePlugin
import pytest
from conftest import WARM, difference, scene
from still_files import corrected, encoded, rewritten, xmp

import uncast
from uncast.core.image import Metadata, upright
from uncast.io import save
from uncast.io.containers import blocks, directories, riff


def test_a_webp_above_pillows_limit_is_read(shared):
    assert uncast.read(shared / "faults/196.webp").pixels.shape == (14000, 14000, 3)


def test_a_webp_keeps_chunks_that_we_do_not_know(warm):
    found, _ = riff.parse(encoded(uncast.Image(warm[:32, :32], metadata=Metadata(xmp=xmp())), "webp"))
    data, names = rewritten(riff.packed([*found, (b"mine", b"odd")]))
    assert riff.parse(data)[0][-1] == (b"mine", b"odd") and names == ""


@pytest.mark.parametrize(("dtype", "bits"), [("u1", 8), ("u2", 10), ("u2", 16), ("f4", None)])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_lossless_jpeg_xl_stays_lossless(dtype, bits, channels):
    samples = np.dstack([scene(24, 32), scene(24, 32, 1)])[..., :channels] * (2**bits - 1 if bits else 4)
    samples = samples.astype(dtype).squeeze()
    fixed = uncast.correct(uncast.read(imagecodecs.jpegxl_encode(samples, bitspersample=bits)), WARM)
    back = uncast.read(encoded(fixed, "jxl"))
    assert np.array_equal(back.pixels, fixed.pixels) and np.array_equal(back.alpha, fixed.alpha)
    assert (back.pixels.dtype, back.levels, back.is_grey) == (dtype, fixed.levels, channels == 1)


def test_jpeg_xl_made_from_a_jpeg_keeps_its_metadata(files, tmp_path):
    original = uncast.read(source := files / "orientation/Portrait_6.jpg")
    data, names = rewritten(imagecodecs.jpegxl_encode_jpeg(source.read_bytes()))
    back, wanted = uncast.read(data), upright(uncast.correct(original, WARM).pixels, 6)
    assert names == "the data to rebuild its original JPEG" and back.metadata.orientation == 1
    assert directories.parse(back.metadata.exif).tags.keys() == directories.parse(original.metadata.exif).tags.keys()
    assert difference(back.pixels[::4], wanted[::4]).mean() < 4 and len(data) < 2 * source.stat().st_size


def test_animated_jpeg_xl_is_refused_by_name(warm):
    with pytest.raises(uncast.UncastError, match="animated JPEG XL"):
        uncast.read(imagecodecs.jpegxl_encode(np.stack([warm[:16, :16], warm[16:32, :16]])))


@pytest.mark.parametrize("mode", ["RGB", "P", "L", "1"])
def test_bmp_is_exact_and_keeps_its_kind(mode, warm, tmp_path):
    PIL.Image.fromarray(warm[:31, :33]).convert(mode).save(tmp_path / "a.bmp", dpi=(300, 150))
    fixed, after = corrected(tmp_path / "a.bmp", tmp_path / "b.bmp"), PIL.Image.open(tmp_path / "b.bmp")
    assert np.array_equal(after.convert("RGB"), fixed.pixels) and after.mode == mode
    assert after.info["dpi"] == pytest.approx((300, 150), abs=0.02)


def test_bmp_holds_alpha(warm):
    data = encoded(uncast.Image(warm[:9, :7], alpha=warm[:9, :7, 0]), "bmp")
    assert np.array_equal(PIL.Image.open(io.BytesIO(data)), warm[:9, :7, [0, 1, 2, 0]])


def test_a_gif_changes_only_its_palettes(warm, tmp_path):
    frames = [PIL.Image.fromarray(warm[:64, start : start + 64]) for start in (0, 8, 200)]
    frames[0].save(source := tmp_path / "a.gif", save_all=True, append_images=frames[1:], comment="mine", duration=70)
    fixed, after = corrected(source, tmp_path / "b.gif"), uncast.read(tmp_path / "b.gif")
    for wanted, frame in zip((fixed, *fixed.frames), (after, *after.frames), strict=True):
        assert np.array_equal(frame.pixels, wanted.pixels)
    old, new = (blocks.parse(path.read_bytes()) for path in (source, tmp_path / "b.gif"))
    assert [(block.head, block.data) for block in new] == [(block.head, block.data) for block in old]


def test_a_gif_under_mixed_light_is_quantised_again(warm, tmp_path):
    PIL.Image.fromarray(warm[::4, ::4]).save(tmp_path / "a.gif", comment="mine")
    fixed = uncast.correct(tmp_path / "a.gif", uncast.Illuminant(np.array([[WARM, [1, 1, 1]]])))
    assert save(fixed, tmp_path / "b.gif") == ["the colours beyond 256 a frame"]
    after = PIL.Image.open(tmp_path / "b.gif")
    assert after.info["comment"] == b"mine" and difference(after.convert("RGB"), fixed.pixels).mean() < 5


@pytest.mark.parametrize(("space", "named"), [(b"KNIL", "link to a colour profile"), (bytes(4) + b"\1", "calibrated")])
def test_a_bmp_colour_space_that_is_not_read_is_named(space, named, tmp_path):
    pixels = np.full((4, 4, 3), 90, np.uint8)
    uncast.write(uncast.Image(pixels, alpha=pixels[..., 0]), tmp_path / "a.bmp")
    data = bytearray((tmp_path / "a.bmp").read_bytes())
    data[70 : 70 + len(space)] = space
    with pytest.warns(UserWarning, match=named):
        uncast.write(uncast.read(bytes(data)), tmp_path / "b.bmp")
