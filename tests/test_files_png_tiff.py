"""PNG and TIFF."""

import io
import pickle
import struct
import subprocess
import sys

import numpy as np
import PIL.Image
import PIL.ImageOps
import PIL.ImageSequence
import PIL.JpegImagePlugin
import pytest
import tifffile
from conftest import WARM, difference, scene
from still_files import corrected, encoded, left_out, rewritten

import uncast
from uncast.io.containers import chunks
from uncast.io.containers.chunks import Chunk


@pytest.mark.filterwarnings("ignore:.*suggested palette")
def test_pngsuite(files, tmp_path):
    paths = sorted((files / "pngsuite").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        if path.name.startswith("x"):
            with pytest.raises(uncast.UncastError, match=path.name):
                uncast.read(path)
            continue
        fixed, after = corrected(path, tmp_path / "out.png"), uncast.read(tmp_path / "out.png")
        assert np.array_equal(after.pixels, fixed.pixels) and np.array_equal(after.alpha, fixed.alpha), path.name
        copied = pickle.loads(pickle.dumps(fixed))
        assert encoded(copied, "png") == (tmp_path / "out.png").read_bytes(), path.name
        header, new_header = path.read_bytes()[16:26], (tmp_path / "out.png").read_bytes()[16:26]
        assert new_header == header or (b"tRNS" in path.read_bytes() and new_header == header[:9] + b"\6"), path.name
        if after.alpha is None and header[8] < 16:
            assert np.array_equal(uncast.read(path).pixels, PIL.Image.open(path).convert("RGB")), path.name


@pytest.mark.parametrize(
    "name",
    ["tiff_16bit_RGB.tiff", "tiff_strip_planar_16bit_RGB.tiff", "shapes_lzw_palette.tif", "tiff_16bit_RGBa.tiff"],
)
def test_tiff_pixels_agree_with_libtiff(name, files):
    image = uncast.read(files / "tiff" / name)
    seen = slice(None) if image.alpha is None else image.alpha > 30000
    expected = np.asarray(PIL.Image.open(files / "tiff" / name).convert("RGB"))
    assert difference(image.pixels / image.levels.white * 255, expected)[seen].max() <= 3


def test_tiff_pages_get_their_own_lights(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", byteorder=">") as file:
        for light in (WARM, 1 / WARM):
            file.write((scene() * light).astype(np.float32) * 40, photometric="rgb")
    corrected(tmp_path / "a.tif", tmp_path / "b.tif", "grey-world")
    for page in tifffile.TiffFile(tmp_path / "b.tif").pages:
        assert uncast.angular_error(page.asarray().mean((0, 1)), [1, 1, 1]) < 0.05 and page.asarray().max() > 10


def test_an_array_and_its_file_agree(warm, tmp_path):
    PIL.Image.fromarray(warm).save(tmp_path / "a.png")
    assert np.array_equal(uncast.correct(tmp_path / "a.png").pixels, uncast.correct(warm))


def test_chunks_are_copied_only_if_they_are_safe_to_copy(warm):
    (header, *body), _ = chunks.parse(encoded(warm[:32, :32], "png"))
    data, names = rewritten(
        b"".join(chunks.pieces([header, Chunk(b"myOk", b"1"), Chunk(b"myNO", b"2"), *body])) + b"end"
    )
    found, trailer = chunks.parse(data)
    assert Chunk(b"myOk", b"1") in found and b"myNO" not in data and trailer == b"end"
    assert names == "the myNO chunk, which is marked as unsafe to copy"


def test_a_png_that_claims_too_much_is_refused(warm):
    (header, *body), _ = chunks.parse(encoded(warm[:32, :32], "png"))
    huge = Chunk(b"IHDR", struct.pack(">II", 20000, 20000) + header.body[8:])
    with pytest.raises(uncast.UncastError, match="cannot hold its 20000x20000 pixels"):
        uncast.read(b"".join(chunks.pieces([huge, *body])))


@pytest.mark.parametrize(("tag", "value"), [("ImageWidth", 4_000_000), ("ImageLength", 64)])
@pytest.mark.parametrize("compression", [None, "zlib", "lzw"])
def test_a_tiff_that_claims_too_much_is_refused(tag, value, compression, warm, tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", warm[:32, :32], compression=compression, rowsperstrip=16)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags[tag].overwrite(value)
    with pytest.raises(uncast.UncastError, match="cut off"):
        uncast.read(path)


def test_a_tiffs_own_tags_are_named_in_a_conversion(warm, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", warm[:32, :32], extratags=[(33550, "d", 3, (1, 1, 0))])
    assert left_out(tmp_path / "a.tif", tmp_path / "b.tif") == ""
    assert left_out(tmp_path / "b.tif", tmp_path / "c.png") == "the TIFF tags ModelPixelScaleTag"


@pytest.mark.parametrize("layout", [{"rowsperstrip": 16}, {"tile": (16, 16)}])
def test_a_tiff_with_a_damaged_part_is_refused_not_filled_in(layout, warm, caplog):
    tifffile.imwrite(file := io.BytesIO(), warm[:48, :48], compression="lzw", **layout)
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        counts = tiff.pages.first.tags["TileByteCounts" if "tile" in layout else "StripByteCounts"]
        counts.overwrite((counts.value[0] - 100, *counts.value[1:]))
    with pytest.raises(uncast.UncastError, match="part of the picture is missing"):
        uncast.read(file.getvalue())
    assert not caplog.records


def test_the_command_names_a_damaged_tiff_and_prints_nothing_else(warm, tmp_path):
    tifffile.imwrite(source := tmp_path / "a.tif", warm[:48, :48], compression="lzw")
    with tifffile.TiffFile(source, mode="r+") as tiff:
        tiff.pages.first.tags["StripByteCounts"].overwrite(1000)
    command = [sys.executable, "-c", "from uncast.cli import main; main()", "correct", source, "-o", tmp_path / "b.tif"]
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    assert errors.startswith(f"uncast: {source}: the data is damaged") and "tifffile" not in errors
