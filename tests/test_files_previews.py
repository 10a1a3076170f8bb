"""No copy of a photo inside its file keeps the old cast, and other pictures in it stay as they are."""

import base64
import hashlib
import io
import re
import struct

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import PIL.ImageSequence
import PIL.JpegImagePlugin
import pytest
from conftest import WARM, difference, scene
from still_files import WITH_EXIF, corrected, encoded, rewritten, warmth, xmp

import uncast
from uncast.core.image import Metadata
from uncast.io.containers import segments
from uncast.io.containers.items import Container
from uncast.io.containers.segments import Segment
from uncast.io.formats.jpeg import packets


@pytest.mark.parametrize("tag", ["ThumbnailImage", "PhotoshopThumbnail"])
def test_thumbnails_lose_the_cast(tag, files, tmp_path, exiftool):
    fixed = corrected(source := files / "camera-jpeg/Canon_EOS_7D.jpg", tmp_path / "out.jpg", [1, 1, 0.3])
    old, new = (PIL.Image.open(io.BytesIO(exiftool(path, tag))) for path in (source, tmp_path / "out.jpg"))
    assert new.size == old.size and warmth(new) == pytest.approx(warmth(fixed.pixels), rel=0.05) != warmth(old)


def test_a_preview_after_the_picture_is_redrawn(files, tmp_path, exiftool):
    data = bytearray((files / "camera-jpeg/Olympus_PEN_E-P3.jpg").read_bytes())
    preview, note = (
        imagecodecs.jpeg8_encode((scene(60, 80) * 255).astype(np.uint8), 95),
        data.index(b"OLYMPUS\0II"),
    )
    for code, value in ((0x100, 1), (0x101, len(data) - note), (0x102, len(preview))):
        struct.pack_into("<I", data, data.index(struct.pack("<HHI", code, 4, 1), note) + 8, value)
    (tmp_path / "in.jpg").write_bytes(data + preview)
    assert exiftool(tmp_path / "in.jpg", "PreviewImage") == preview
    fixed = corrected(tmp_path / "in.jpg", tmp_path / "out.jpg")
    shown = PIL.Image.open(io.BytesIO(exiftool(tmp_path / "out.jpg", "PreviewImage")))
    assert warmth(shown) == pytest.approx(warmth(fixed.pixels), rel=0.05)


@pytest.mark.parametrize("name", ["ultra-hdr.jpg", "apple_gainmap_new.jpg"])
def test_jpeg_gain_maps_survive(name, files, tmp_path, exiftool):
    corrected(source := files / "jpeg-variants" / name, tmp_path / name)
    assert exiftool(tmp_path / name, "MPImage2") == exiftool(source, "MPImage2") != b""
    with pytest.warns(UserWarning, match="gain map"):
        corrected(source, tmp_path / "out.png")


def shown(data):
    return np.asarray(PIL.Image.open(io.BytesIO(data)).convert("RGB"))


def test_a_flashpix_preview_is_redrawn(shared, tmp_path, exiftool):
    fixed = corrected(source := shared / "faults/flashpix_preview.jpg", tmp_path / "out.jpg")
    old, new = (shown(exiftool(path, "PreviewImage")) for path in (source, tmp_path / "out.jpg"))
    assert new.shape == old.shape and warmth(new) == pytest.approx(warmth(fixed.pixels), rel=0.03) != warmth(old)


def test_the_original_in_a_portraits_xmp_is_corrected_and_stays_sharp(files, tmp_path, exiftool):
    blurred = corrected(source := files / "camera-jpeg/Android_Depth_Map.jpg", target := tmp_path / "out.jpg")
    old, new = (shown(exiftool(path, "ImageData")) for path in (source, target))
    truth = uncast.correct(old, WARM)
    assert difference(new, truth).mean() < min(difference(each, truth).mean() for each in (old, blurred.pixels)) / 2
    assert warmth(new) == pytest.approx(warmth(truth), rel=0.02)
    assert exiftool(target, "DepthImage") == exiftool(source, "DepthImage") != b""
    found = segments.walk(target.read_bytes()).segments
    extension = b"".join(each.body[75:] for each in found if each.has(segments.APP1, packets.EXTENSION))
    assert hashlib.md5(extension).hexdigest().upper().encode() in packets.main(found)


@pytest.mark.parametrize("suffix", WITH_EXIF)
def test_a_thumbnail_in_xmp_is_redrawn(suffix, warm):
    lines = base64.encodebytes(imagecodecs.jpeg8_encode(warm[::8, ::8].copy(), 90)).decode().replace("\n", "&#xA;")
    packet = xmp(elements=f"<xmp:Thumbnails><xmpGImg:image>{lines}</xmpGImg:image></xmp:Thumbnails>")
    fixed = uncast.correct(uncast.Image(warm[::4, ::4], metadata=Metadata(xmp=packet)), WARM)
    new = re.search(rb"<xmpGImg:image>(.*)</xmpGImg:image>", uncast.read(encoded(fixed, suffix)).metadata.xmp)
    assert warmth(shown(base64.b64decode(new[1]))) == pytest.approx(warmth(fixed.pixels), rel=0.03)


def in_segments(picture):
    parts = [picture[at : at + 5000] for at in range(0, len(picture), 5000)]
    return b"".join(bytes(Segment(0xE4, part)) for part in parts)


@pytest.mark.parametrize("place", ["segments", "trailer"])
def test_a_copy_in_an_unknown_place_is_corrected(place, warm):
    main, copy = encoded(warm, "jpeg"), imagecodecs.jpeg8_encode(warm[::2, ::2].copy(), 90)
    data, _ = rewritten(main[:20] + in_segments(copy) + main[20:] if place == "segments" else main + b"maker" + copy)
    stream = segments.walk(data)
    new = b"".join(each.body for each in stream.segments if each.marker == 0xE4) or data[stream.end + 5 :]
    assert len(new) == len(copy) and difference(shown(new), uncast.correct(shown(copy), WARM)).mean() < 4


def test_pictures_of_other_things_are_left_alone(warm):
    depth, other = warm[..., 1:2].repeat(3, axis=2), warm[::-1].copy()
    trailer = imagecodecs.jpeg8_encode(depth, 90) + imagecodecs.jpeg8_encode(other, 90)
    assert rewritten(encoded(warm, "jpeg") + trailer)[0].endswith(trailer)


def test_a_jpeg_thumbnail_in_heif_is_redrawn(shared, tmp_path):
    fixed = corrected(shared / "faults/jpeg_thumbnail.hif", tmp_path / "out.hif")
    (item,) = Container.parse((tmp_path / "out.hif").read_bytes()).referring(b"thmb", 1)
    assert item.kind == b"jpeg" and warmth(shown(item.data)) == pytest.approx(warmth(fixed.pixels), rel=0.03)
