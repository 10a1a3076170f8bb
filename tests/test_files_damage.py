"""Stills whose coded data has a hole, or holds less than their header claims."""

import io

import numpy as np
import PIL.Image
import pytest
import tifffile
from still_files import encoded

import uncast
from uncast.io.containers.item_packing import pack
from uncast.io.containers.items import Container


def with_hole(data, at, filling):
    return data[:at] + filling + data[at + len(filling) :]


@pytest.mark.parametrize("side", [66, 16_000])
def test_an_avif_is_not_scaled_up_to_a_false_size(side, warm):
    container = Container.parse(encoded(warm[:64, :64], "avif"))
    container.main.set_property(b"ispe", bytes(4) + side.to_bytes(4) * 2)
    with pytest.raises(uncast.UncastError, match=f"claims {side}x{side} pixels, and holds 64x64"):
        uncast.read(pack(container))


def test_nor_are_the_frames_of_an_animation(warm):
    first, second = PIL.Image.fromarray(warm[:48, :64]), PIL.Image.fromarray(warm[48:96, :64])
    first.save(buffer := io.BytesIO(), "AVIF", save_all=True, append_images=[second])
    data = buffer.getvalue().replace(bytes.fromhex("00400000 00300000"), bytes.fromhex("20000000 20000000"))
    with pytest.raises(uncast.UncastError, match="claims 8192x8192 pixels, and holds 64x48"):
        uncast.read(data)


def test_a_hole_in_a_heic_is_refused(warm):
    data = encoded(warm[:128, :128], "heic")
    with pytest.raises(uncast.UncastError, match="part of the picture is missing"):
        uncast.read(with_hole(data, len(data) - 200, bytes(64)))


@pytest.mark.parametrize("layout", [{"rowsperstrip": 64}, {"tile": (64, 64)}])
@pytest.mark.parametrize("filling", [b"\xff\xd9", bytes(512)], ids=["an early end", "zeros"])
def test_a_jpeg_in_a_tiff_that_stops_short_is_refused(layout, filling, warm):
    tifffile.imwrite(buffer := io.BytesIO(), warm[:128, :128], compression="jpeg", **layout)
    data, page = buffer.getvalue(), tifffile.TiffFile(io.BytesIO(buffer.getvalue())).pages[0]
    assert np.array_equal(uncast.read(data).pixels, page.asarray())
    with pytest.raises(uncast.UncastError, match="part of the picture is missing"):
        uncast.read(with_hole(data, page.dataoffsets[0] + page.databytecounts[0] - 512, filling))


@pytest.mark.parametrize("filling", [b"\xff\x8e", bytes(512)], ids=["a stray marker", "zeros"])
def test_a_hole_in_a_jpeg_is_refused(filling, warm):
    PIL.Image.fromarray(warm[:128, :128]).save(buffer := io.BytesIO(), "JPEG", restart_marker_blocks=2)
    data = buffer.getvalue()
    assert uncast.read(data).pixels.shape == (128, 128, 3)
    with pytest.raises(uncast.UncastError, match="part of the picture is missing"):
        uncast.read(with_hole(data, len(data) // 2, filling))
