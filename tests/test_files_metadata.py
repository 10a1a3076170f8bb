"""Metadata in conversions, after edits, and where it no longer holds."""

import io
from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageOps
import PIL.ImageSequence
import PIL.JpegImagePlugin
import pillow_heif
import pytest
import tifffile
from conftest import difference, scene
from still_files import SUFFIXES, WITH_EXIF, all_tags, corrected, encoded, rewritten, xmp

import uncast
from uncast.core.image import Metadata, upright
from uncast.io import save
from uncast.io.containers import blocks, boxes, chunks, directories, riff, segments, tags
from uncast.io.containers.chunks import Chunk
from uncast.io.containers.segments import Segment
from uncast.io.metadata import profiles


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("turn", range(1, 9))
def test_photos_stay_the_same_way_up(suffix, turn, warm):
    pillow_heif.register_heif_opener()
    pixels = warm[:256:4, :384:4]
    new = encoded(uncast.Image(pixels, metadata=Metadata(orientation=turn)), suffix)
    plain = uncast.read(encoded(pixels, suffix))
    edited = encoded(replace(plain, metadata=replace(plain.metadata, orientation=turn)), suffix)
    for data in (new, edited):
        back = uncast.read(data)
        ours = upright(back.pixels, back.metadata.orientation)
        assert difference(ours, upright(pixels, turn)).mean() < 6
        if suffix != ".jxl":
            theirs = PIL.ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(data))).convert("RGB")
            assert difference(theirs, ours).mean() < 1.5


@pytest.mark.parametrize("name", ["Portrait_5.jpg", "hopper_orientation_6.webp", "abc_color_irot_alpha_irot.avif"])
def test_real_orientations_agree_with_pillow(name, files):
    image, picture = uncast.read(path := files / "orientation" / name), PIL.Image.open(path)
    expected = PIL.ImageOps.exif_transpose(picture).convert("RGB")
    assert difference(upright(image.pixels, image.metadata.orientation), expected).mean() < 1.5


@pytest.mark.parametrize("suffix", WITH_EXIF[1:])
def test_conversions_carry_exif(suffix, files, tmp_path, exiftool):
    corrected(source := files / "camera-jpeg/DSCN0010.jpg", target := tmp_path / f"out{suffix}")
    old, new = exiftool(source), exiftool(target)
    carried = [tag for tag in old if tag.startswith(("GPS", "Nikon:", "ExifIFD", "XMP", "IFD0"))]
    carried = [tag for tag in carried if "YCbCr" not in tag]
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


def test_losses_in_a_conversion_are_named(tmp_path):
    pixels = (scene() * 65535).astype(np.uint16)
    uncast.write(uncast.Image(pixels, alpha=pixels[..., 0]), tmp_path / "a.png")
    with pytest.warns(UserWarning, match="depth beyond 8 bits, transparency"):
        corrected(tmp_path / "a.png", tmp_path / "b.jpg")


def described(artist, order="<"):
    first = directories.Directory(order, {tags.ARTIST: directories.Tag(directories.ASCII, artist.encode() + b"\0")})
    iptc = b"\x1c\x02\x50" + len(artist).to_bytes(2) + artist.encode()
    return {"exif": directories.as_exif(first), "xmp": xmp(f'xmp:Label="{artist}"'), "iptc": iptc}


@pytest.mark.parametrize("suffix", WITH_EXIF)
def test_edits_to_metadata_are_written(suffix, warm, tmp_path):
    image = uncast.read(encoded(warm[:64, :64], suffix))
    paths = [tmp_path / f"{step}{suffix}" for step in ("added", "changed", "removed")]
    edits = described("Firstname"), described("Secondname", ">"), dict.fromkeys(("exif", "xmp", "iptc"), b"")
    has_iptc = suffix in (".jpg", ".png", ".tif")
    for path, edit in zip(paths, edits, strict=True):
        names = save(replace(image, metadata=replace(image.metadata, **edit)), path)
        assert names == (["IPTC"] if edit["iptc"] and not has_iptc else [])
        image = uncast.read(path)
    for found, artist in zip(all_tags(paths), ("Firstname", "Secondname", None), strict=True):
        assert found.get("IFD0:Artist") == found.get("XMP-xmp:Label") == artist
        assert found.get("IPTC:By-line") == (artist if has_iptc else None)
    assert b"Firstname" not in paths[1].read_bytes() and b"Secondname" not in paths[2].read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_a_new_profile_and_resolution_are_written(suffix, warm):
    profile = profiles.icc_for(uncast.Image(warm, **profiles.ADOBE_RGB))
    image = uncast.read(encoded(uncast.Image(warm[:64, :64], metadata=Metadata(dpi=(300, 300))), suffix))
    assert image.metadata.dpi == pytest.approx((300, 300), abs=0.01)
    back = uncast.read(encoded(replace(image, metadata=replace(image.metadata, icc=profile, dpi=(600, 200))), suffix))
    assert np.allclose(back.to_srgb, profiles.ADOBE_RGB["matrix"], atol=3e-3)
    assert back.metadata.dpi == pytest.approx((600, 200), abs=0.01)


def test_removing_exif_keeps_the_photos_way_up_and_colours(files):
    image = uncast.read(files / "camera-jpeg/Olympus_PEN_E-P3.jpg")
    back = uncast.read(encoded(replace(image, metadata=replace(image.metadata, exif=b"", orientation=6)), "jpeg"))
    assert directories.parse(back.metadata.exif).tags.keys() == {tags.ORIENTATION} and back.metadata.orientation == 6
    assert np.allclose(back.to_srgb, image.to_srgb, atol=3e-3)


def test_removing_xmp_removes_its_extension(files):
    image = uncast.read(files / "camera-jpeg/paris_extended_xmp.jpg")
    assert b"ns.adobe.com/x" not in encoded(replace(image, metadata=replace(image.metadata, xmp=b"")), "jpeg")


def test_long_xmp_goes_into_a_jpegs_extension(warm, tmp_path):
    label = "a" * 100_000
    assert (
        save(uncast.Image(warm[:8, :8], metadata=Metadata(xmp=xmp(f'xmp:Label="{label}"'))), tmp_path / "a.jpg") == []
    )
    assert all_tags([tmp_path / "a.jpg"])[0]["XMP-xmp:Label"] == label


MANIFEST = boxes.packed(
    [(b"jumd", bytes.fromhex("6332706100110010800000aa00389b71") + b"\3c2pa\0"), (b"json", b"SIGNED")]
)
JUMBF = boxes.packed([(b"jumb", MANIFEST)])


def signed(data, suffix):
    """With a manifest where C2PA 2.1, annex A, puts it."""
    if suffix == ".jpg":
        parts = [b"JP\0\1\0\0\0\1" + JUMBF[:50], b"JP\0\1\0\0\0\2" + JUMBF[:8] + JUMBF[50:]]
        return data[:2] + b"".join(bytes(Segment(segments.APP11, part)) for part in parts) + data[2:]
    if suffix == ".png":
        (header, *body), _ = chunks.parse(data)
        return b"".join(chunks.pieces([header, Chunk(b"caBX", JUMBF), *body]))
    if suffix == ".tif":
        tifffile.imwrite(buffer := io.BytesIO(), uncast.read(data).pixels, extratags=[(52545, 7, len(JUMBF), JUMBF)])
        return buffer.getvalue()
    if suffix == ".webp":
        return riff.packed([*riff.parse(data)[0], (b"C2PA", JUMBF)])
    if suffix == ".gif":
        return data[:-1] + b"!\xff\x0bC2PA_GIF\1\0\0" + blocks.in_parts(JUMBF) + b";"
    uuid = bytes.fromhex("d8fec3d61b0e483c92975828877ec481") + bytes(4) + b"manifest\0" + bytes(8)
    return data + (JUMBF if suffix == ".jxl" else boxes.packed([(b"uuid", uuid + JUMBF)]))


@pytest.mark.parametrize("suffix", [*WITH_EXIF, ".gif"])
def test_a_c2pa_signature_is_left_out_and_named(suffix, warm):
    image = uncast.Image(warm[:64, :64], metadata=Metadata(xmp=xmp('xmp:Rating="2"')))
    data, names = rewritten(signed(encoded(image, suffix), suffix))
    assert b"SIGNED" not in data and b"c2pa" not in data and names == "the C2PA signature, which no longer holds"


def test_other_uses_of_jumbf_stay(warm):
    data = encoded(warm[:8, :8], "jpeg")
    other = bytes(Segment(segments.APP11, b"JP\0\2\0\0\0\1" + JUMBF.replace(b"c2pa", b"jp36")))
    assert other in rewritten(signed(data[:20] + other + data[20:], ".jpg"))[0]
