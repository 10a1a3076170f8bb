"""Every file comes back whole."""

import io
import re
import struct
import zlib
from dataclasses import replace

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import PIL.ImageSequence
import PIL.JpegImagePlugin
import pillow_heif
import pytest
import tifffile
from conftest import WARM, difference, scene, shared_files

import uncast
from uncast.colour import curves, spaces
from uncast.core.image import Metadata, upright
from uncast.io.containers.items import Container
from uncast.io.metadata import profiles

REFUSED = {"cmyk": "CMYK", "Lab": "Lab", "pruned": "LibRaw"}
SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"]
FOLDERS = ["camera-jpeg", "jpeg-variants", "orientation", "png", "tiff", "webp", "avif", "heic"]
PHOTOS = shared_files(*(f"{folder}/*" for folder in FOLDERS))
# Tags about the file, or about how its pixels are stored.
LAYOUT = re.compile(
    "^(SourceFile|System|File:|RIFF|QuickTime)|(Offsets?|Length|ByteCounts|Start|Warning)$|Thumbnail|PreviewImage|HasExtendedXMP|GImage:ImageData"
    "|MPImage2|RowsPerStrip|Compression|Predictor|YCbCr|JPEGTables|ReferenceBlackWhite|Photometric|PlanarConfig"
    "|SampleFormat|FillOrder|ColorMap|BitsPerSample|SampleValue"
)


def corrected(source, target, method=WARM):
    fixed = uncast.correct(source, method)
    uncast.write(fixed, target)
    return fixed


def warmth(pixels):
    red, _, blue = np.asarray(pixels, float).reshape(-1, 3).mean(0)
    return red / blue


@pytest.mark.parametrize("name", PHOTOS)
def test_files_keep_their_shape_and_metadata(name, files, tmp_path, exiftool):
    source, target = files / name, tmp_path / name.replace("a-jpeg.png", "a.jpg")
    if reason := next((reason for part, reason in REFUSED.items() if part in name), None):
        with pytest.raises(uncast.UncastError, match=f"{source.name}.*{reason}"):
            uncast.read(source)
        return
    fixed, before, after = corrected(source, target), uncast.read(source), uncast.read(target)
    assert (after.metadata.format, after.metadata.orientation) == (before.metadata.format, before.metadata.orientation)
    for old, wanted, new in zip(*([image, *image.frames] for image in (before, fixed, after)), strict=True):
        assert (new.pixels.shape, new.pixels.dtype, new.levels) == (old.pixels.shape, old.pixels.dtype, old.levels)
        assert np.array_equal(new.alpha, old.alpha) or (old.alpha.min() == 255 and new.alpha is None)
        seen = slice(None) if old.alpha is None else old.alpha > old.alpha.max() / 2
        assert difference(new.pixels[seen], wanted.pixels[seen]).mean() < 0.02 * old.levels.white
    old_tags, new_tags = exiftool(source), exiftool(target)
    for tag, value in old_tags.items():
        if not LAYOUT.search(tag):
            # HEIF may store one profile twice, and we store it once.
            assert new_tags.get(re.sub(r"^(ICC[-_]\w+?)\d:", r"\1:", tag)) == value, tag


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


@pytest.mark.parametrize("name", ["heic/iphone_15_pro.heic", "avif/seine_sdr_gainmap_srgb.avif"])
def test_heif_gain_maps_survive(name, files, tmp_path):
    corrected(files / name, tmp_path / name)
    old, new = (Container.parse((folder / name).read_bytes()) for folder in (files, tmp_path))
    picture = {old.primary, *old.items[old.primary].references.get(b"dimg", ())}
    others = [
        n for n, item in old.items.items() if n not in picture and not item.references.keys() & {b"thmb", b"cdsc"}
    ]
    assert any(old.items[n].kind in (b"hvc1", b"av01") for n in others)
    assert all(new.items[n] == old.items[n] for n in others)


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("name", shared_files("orientation/*", "heic/arrow.heic"))
def test_photos_stay_the_same_way_up(name, files, tmp_path):
    pillow_heif.register_heif_opener()

    def shown(path):
        return np.asarray(PIL.ImageOps.exif_transpose(PIL.Image.open(path)).convert("RGB"))

    image, expected = uncast.read(files / name), shown(files / name)
    assert difference(upright(image.pixels, image.metadata.orientation), expected).mean() < 1.5
    for suffix in (
        SUFFIXES if "Portrait_5" in name else [".jpg"] if "arrow" in name else [name[name.rindex(".") :], ".png"]
    ):
        uncast.write(image, tmp_path / f"out{suffix}")
        assert difference(shown(tmp_path / f"out{suffix}"), expected).mean() < 6, suffix


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_conversions_carry_exif(suffix, files, tmp_path, exiftool):
    corrected(source := files / "camera-jpeg/DSCN0010.jpg", target := tmp_path / f"out{suffix}")
    old, new = exiftool(source), exiftool(target)
    carried = [tag for tag in old if tag.startswith(("GPS", "Nikon:", "ExifIFD", "XMP", "IFD0:Model"))]
    assert len(carried) > 50 and [new.get(tag) for tag in carried] == [old[tag] for tag in carried]


def test_a_maker_note_with_file_offsets_survives_in_tiff(files, tmp_path, exiftool):
    corrected(source := files / "camera-jpeg/Canon_EOS_REBEL_T3i.jpg", tmp_path / "once.tif")
    corrected(tmp_path / "once.tif", tmp_path / "twice.tif")
    old, new = exiftool(source), exiftool(tmp_path / "twice.tif")
    notes = [tag for tag in old if tag.startswith("Canon")]
    assert len(notes) > 50 and [new.get(tag) for tag in notes] == [old[tag] for tag in notes]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_iptc_goes_there_and_back(suffix, files, tmp_path, exiftool):
    corrected(source := files / "jpeg-variants/iptc.jpg", tmp_path / f"a{suffix}")
    corrected(tmp_path / f"a{suffix}", tmp_path / "b.jpg")
    old, new = (
        {k: v for k, v in exiftool(path).items() if k.startswith("IPTC")} for path in (source, tmp_path / "b.jpg")
    )
    assert new == old != {}


@pytest.mark.parametrize("suffix", [".png", ".webp", ".avif"])
def test_animations_keep_their_frames(suffix, warm, tmp_path):
    frames = [PIL.Image.fromarray(warm[:64, start : start + 64]) for start in (0, 100, 200)]
    frames[0].save(source := tmp_path / f"a{suffix}", save_all=True, append_images=frames[1:], duration=[40, 80, 120])
    corrected(source, tmp_path / f"b{suffix}")
    for old, frame, duration in zip(
        frames, PIL.ImageSequence.Iterator(PIL.Image.open(tmp_path / f"b{suffix}")), (40, 80, 120), strict=True
    ):
        assert difference(frame.convert("RGB"), uncast.correct(old, WARM)).mean() < 8
        assert frame.info["duration"] == duration


def test_ten_bit_avif_stays_ten_bit(tmp_path):
    pixels = (scene() * 1023).astype(np.uint16)
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(pixels, 95, bitspersample=10, speed=10))
    fixed, after = corrected(tmp_path / "a.avif", tmp_path / "b.avif"), uncast.read(tmp_path / "b.avif")
    assert after.white == 1023 and difference(after.pixels, fixed.pixels).mean() < 12


def test_tiff_pages_get_their_own_lights(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", byteorder=">") as file:
        for light in (WARM, 1 / WARM):
            file.write((scene() * light).astype(np.float32) * 40, photometric="rgb")
    corrected(tmp_path / "a.tif", tmp_path / "b.tif", "grey-world")
    for page in tifffile.TiffFile(tmp_path / "b.tif").pages:
        assert uncast.angular_error(page.asarray().mean((0, 1)), [1, 1, 1]) < 0.05 and page.asarray().max() > 10


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_one_scene_in_three_spaces_gets_one_light(suffix, warm, tmp_path):
    linear, lights = curves.SRGB.decode(warm / 255), []
    for fields in ({}, {"matrix": spaces.to_srgb(spaces.DISPLAY_P3)}, profiles.ADOBE_RGB):
        image = uncast.Image(warm, **fields)
        pixels = image.levels.encode((linear @ np.linalg.inv(image.to_srgb).T).clip(0, 1), warm.dtype)
        uncast.write(replace(image, pixels=pixels), path := tmp_path / f"{len(lights)}{suffix}")
        assert np.allclose(uncast.read(path).to_srgb, image.to_srgb, atol=2e-3)
        lights.append(uncast.estimate(path))
        assert uncast.correct(path).metadata.icc == uncast.read(path).metadata.icc
    assert max(uncast.angular_error(light, lights[0]) for light in lights) < 1


def test_wide_colours_stay_wide():
    green = uncast.Image(np.array([[[10, 230, 60]]], np.uint8), matrix=spaces.to_srgb(spaces.DISPLAY_P3))
    fixed = uncast.correct(green, [1.02, 1, 0.98])
    assert (fixed.matrix @ fixed.levels.decode(fixed.pixels)[0, 0]).min() < -0.1


def test_real_colour_marks(files):
    for name, primaries in {
        "camera-jpeg/Olympus_PEN_E-P3.jpg": spaces.ADOBE_RGB,
        "camera-jpeg/Canon_EOS_7D.jpg": spaces.ADOBE_RGB,
        "jpeg-variants/apple_gainmap_new.jpg": spaces.DISPLAY_P3,
        "camera-jpeg/paris_exif_xmp_icc.jpg": spaces.BT709,
    }.items():
        assert np.allclose(uncast.read(files / name).to_srgb, spaces.to_srgb(primaries), atol=3e-3), name
    assert uncast.read(files / "pngsuite/g25n2c08.png").levels.curve.gamma == pytest.approx(0.4)


def test_content_decides_the_format(files, tmp_path):
    (tmp_path / "renamed.tif").write_bytes((files / "raw/canon_eos_6d.dng").read_bytes())
    assert uncast.read(tmp_path / "renamed.tif").encoding == "raw"
    assert uncast.read(files / "raw-undecodable/Issue_247-1.nef").metadata.format == "jpeg"


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0.001, 0.05, 0.6, 0.995])
def test_cut_off_files_are_refused(suffix, share, warm, tmp_path):
    uncast.write(uncast.Image(warm[:128, :128], metadata=Metadata(orientation=3)), path := tmp_path / f"cut{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(uncast.UncastError, match=path.name):
        uncast.read(path)


def test_huge_images_are_refused_from_their_header(photo, tmp_path):
    jpeg = bytearray(photo.read_bytes())
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 30000, 30000)
    header = b"IHDR" + struct.pack(">II5B", 30000, 30000, 8, 2, 0, 0, 0)
    (tmp_path / "huge.jpg").write_bytes(jpeg)
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + zlib.crc32(header).to_bytes(4))
    tifffile.imwrite(tmp_path / "huge.tif", shape=(30000, 30000, 3), dtype="u1", photometric="rgb")
    for path in tmp_path.glob("huge.*"):
        with pytest.raises(uncast.UncastError, match="900 megapixels"):
            uncast.read(path)


def test_losses_in_a_conversion_are_named(tmp_path):
    pixels = (scene() * 65535).astype(np.uint16)
    uncast.write(uncast.Image(pixels, alpha=pixels[..., 0]), tmp_path / "a.png")
    with pytest.warns(UserWarning, match="depth beyond 8 bits, transparency"):
        corrected(tmp_path / "a.png", tmp_path / "b.jpg")


def test_an_array_and_its_file_agree(warm, tmp_path):
    PIL.Image.fromarray(warm).save(tmp_path / "a.png")
    assert np.array_equal(uncast.correct(tmp_path / "a.png").pixels, uncast.correct(warm))
