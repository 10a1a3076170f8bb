"""JPEG's coding, and JPEGs that are not whole."""

import io
import struct
import subprocess
import sys
import tempfile
from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageOps
import PIL.ImageSequence
import PIL.JpegImagePlugin
import pytest
from conftest import difference, shared_files
from still_files import corrected, encoded, left_out, rewritten, xmp

import uncast
from uncast.io.containers import boxes


@pytest.mark.parametrize("name", shared_files("camera-jpeg/*", "jpeg-variants/progressive.jpg"))
def test_jpeg_keeps_its_tables(name, files, tmp_path):
    corrected(files / name, tmp_path / "out.jpg")
    old, new = PIL.Image.open(files / name), PIL.Image.open(tmp_path / "out.jpg")
    assert {tuple(table) for table in new.quantization.values()} == {
        tuple(table) for table in old.quantization.values()
    }
    assert PIL.JpegImagePlugin.get_sampling(new) == max(0, PIL.JpegImagePlugin.get_sampling(old))
    assert new.info.get("progressive") == old.info.get("progressive")


def test_quality_replaces_the_tables(photo, tmp_path):
    uncast.write(uncast.read(photo), tmp_path / "small.jpg", quality=20)
    assert (tmp_path / "small.jpg").stat().st_size < photo.stat().st_size / 2


def jpeg(pixels, **options):
    buffer = io.BytesIO()
    PIL.Image.fromarray(pixels).save(buffer, "JPEG", **options)
    return buffer.getvalue()


CODINGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0, "optimize": True}]


@pytest.mark.parametrize("quality", [1, 30, 75, 100])
@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_the_usual_tables_give_what_pillow_gives(quality, subsampling, warm):
    image = uncast.read(jpeg(warm[:60, :70], quality=quality, subsampling=subsampling))
    assert encoded(image, "jpeg") == jpeg(image.pixels, quality=quality, subsampling=subsampling)


def test_noise_can_be_written_progressively():
    noise = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    image = replace(uncast.read(jpeg(noise[:8], progressive=True, subsampling=0)), pixels=noise)
    assert difference(uncast.read(encoded(image, "jpeg", quality=100)).pixels, noise).mean() < 1


def test_writing_needs_no_folder_for_temporary_files(warm, tmp_path, monkeypatch):
    image = uncast.read(jpeg(warm, progressive=True))
    usual = encoded(image, "jpeg")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert encoded(image, "jpeg") == usual


def test_a_disk_that_fills_leaves_nothing_behind(warm, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(warm, qtables=[[2] * 64]))
    script = """
import io, resource, uncast
image = uncast.read("a.jpg")
uncast.write(image, whole := io.BytesIO())
resource.setrlimit(resource.RLIMIT_FSIZE, (whole.tell() - 10,) * 2)
uncast.write(image, again := io.BytesIO())
assert again.getvalue() == whole.getvalue()
uncast.write(image, "b.jpg")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "UncastError: b.jpg: File too large" in done.stderr and [*tmp_path.iterdir()] == [tmp_path / "a.jpg"]


def test_a_cameras_own_tables_give_what_pillow_gives(warm):
    for pixels in (warm[:1, :1], warm[:61, :75]):
        image = uncast.read(jpeg(pixels, qtables=[[2] * 64, [3] * 64]))
        assert encoded(image, "jpeg") == jpeg(image.pixels, qtables=[[2] * 64, [3] * 64])


@pytest.mark.parametrize("options", CODINGS)
def test_only_the_end_marker_may_be_missing(options, warm):
    whole = jpeg(warm[:200, :201], **options)
    assert np.array_equal(uncast.read(whole[:-2]).pixels, uncast.read(whole).pixels)
    assert rewritten(whole[:-2]) == rewritten(whole)


@pytest.mark.parametrize("options", CODINGS)
@pytest.mark.parametrize("share", [0.3, 0.5, 0.9])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9", bytes(20000)], ids=["bare", "closed", "zeros"])
def test_missing_data_is_refused(options, share, ending, warm):
    whole = jpeg(warm[:200, :201], **options)
    with pytest.raises(uncast.UncastError, match="cut off"):
        uncast.read(whole[: int(len(whole) * share)] + ending)


def test_a_cut_at_a_restart_marker_or_between_scans_is_refused(warm):
    restarts, passes = jpeg(warm, restart_marker_rows=1), jpeg(warm, progressive=True)
    for cut in (restarts[: restarts.rindex(b"\xff\xd3")] + b"\xff\xd9", passes[: passes.rindex(b"\xff\xc4")]):
        with pytest.raises(uncast.UncastError, match="cut off"):
            uncast.read(cut)


@pytest.mark.parametrize("options", CODINGS)
def test_a_mid_grey_picture_is_whole(options):
    assert (uncast.read(jpeg(np.full((64, 64, 3), 128, np.uint8), **options)).pixels == 128).all()


VIDEO = boxes.packed([(b"ftyp", b"mp42\0\0\0\0isom"), (b"mdat", np.random.default_rng(0).bytes(50_000))])


def samsung(block):
    entry = struct.pack("<HHII", 0, 0x0A30, len(block), len(block))
    directory = b"SEFH" + struct.pack("<II", 106, 1) + entry
    return block + directory + struct.pack("<I", len(directory)) + b"SEFT"


@pytest.mark.parametrize("trailer", [VIDEO, samsung(b"\0\0\x30\x0a\x10\0\0\0MotionPhoto_Data" + VIDEO)], ids=len)
@pytest.mark.parametrize("missing", [0, 2])
def test_a_motion_photo_keeps_its_video(trailer, missing, warm, tmp_path):
    packet = xmp('xmlns:GCamera="http://ns.google.com/photos/1.0/camera/" GCamera:MotionPhoto="1" xmp:Rating="4"')
    still = jpeg(warm[:99, :99], xmp=packet)
    (source := tmp_path / "a.jpg").write_bytes(still[: len(still) - missing] + trailer)
    assert rewritten(source.read_bytes()) == (
        rewritten(still)[0] + trailer,
        "the correction of the motion photo's video",
    )
    assert left_out(source, tmp_path / "b.png") == "the motion photo's video"
    kept = uncast.read(tmp_path / "b.png").metadata.xmp
    assert b"MotionPhoto" not in kept and b'xmp:Rating="4"' in kept


def test_a_progressive_picture_that_is_closed_after_its_first_scans_is_refused(warm):
    whole = jpeg(warm[:64, :64], progressive=True)
    scans = whole.split(b"\xff\xda")
    with pytest.raises(uncast.UncastError, match="cut off"):
        uncast.read(b"\xff\xda".join(scans[:3]) + b"\xff\xd9")
