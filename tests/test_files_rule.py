"""What a file holds is kept, and what cannot be is named: exiftool's view of every shared still, before and after."""

import re

import numpy as np
import pytest
from conftest import WARM, difference
from still_files import all_tags

import uncast
from uncast.io import save
from uncast.io.registry import PHOTO_SUFFIXES, RAW_SUFFIXES

FOLDERS = "avif camera-jpeg charts heic jpeg-variants orientation png pngsuite scenes tiff webp"
REFUSED = {
    r"cmyk": "CMYK",
    r"Lab": "Lab",
    r"half_scan": "part of the picture is missing",
    r"claims_huge": "633 bytes cannot hold",
    r"claims_many_samples": "400 samples a pixel",
}
TOO_LARGE = ("196.webp",)
"""Has a test of its own, which does not write it."""
EXPECTED_CHANGES = {
    "the file on disk": r"^(SourceFile|System:|ExifTool:)",
    "where parts lie": r"(Offsets?|ByteCounts|RowsPerStrip|MediaData|MediaDataSize|MPImageStart|MPImageLength)$",
    "previews, drawn again": r"(ThumbnailImage|PreviewImage|MPImage2|ScreenNail|GImage:ImageData|HasExtendedXMP)$",
    "the encoder's choices": r"^QuickTime:(General|Constraint|GenProfile|SeqLevel|Temporal|MatrixCo)|^RIFF:VP8",
    "how a TIFF's samples are stored": r"^IFD\d:(YCbCr|JPEGTables|ReferenceBlackWhite|S?M..SampleValue)",
}
DEFAULTS = r"^IFD\d:(FillOrder|PlanarConfiguration|Predictor|SampleFormat)$"
"""TIFF tags that need not be written when their value is 1."""
CHANGES_IN = {
    r"^basi[26]": "Interlace",
    r"^tb.n2c": "ColorType|Transparency",  # A transparent colour becomes alpha.
    r"multipage": "BitsPerSample|ColorMap",  # A small palette's indices take a byte each.
    r"12bps": "Compression",
}
"""Changes that are right for some files, by a pattern of their names."""
NAMED = {r"^PNG:(Suggested)?Palette": "suggested palette"}
"""Tags that may go if the message has these words."""


def stills(folder):
    suffixes = PHOTO_SUFFIXES - set(RAW_SUFFIXES)
    return [
        path for path in sorted(folder.rglob("*")) if path.suffix.lower() in suffixes and path.name not in TOO_LARGE
    ]


def check_pixels(before, fixed, after, name):
    assert (after.metadata.format, after.metadata.timing) == (before.metadata.format, before.metadata.timing), name
    assert after.metadata.orientation == before.metadata.orientation, name
    for old, wanted, new in zip(*([image, *image.frames] for image in (before, fixed, after)), strict=True):
        assert (new.pixels.shape, new.pixels.dtype) == (old.pixels.shape, old.pixels.dtype), name
        assert (new.levels, new.space, new.is_grey) == (wanted.levels, wanted.space, old.is_grey), name
        assert np.array_equal(new.alpha, old.alpha) or (old.alpha.min() == 255 and new.alpha is None), name
        step = 1 + len(old.pixels) // 400
        seen = slice(None) if old.alpha is None else old.alpha[::step] > old.alpha.max() / 2
        error = difference(new.pixels[::step][seen], wanted.pixels[::step][seen]).mean()
        assert error < 0.02 * old.levels.white, name


def unexplained(name, old, new, message):
    allowed = [*EXPECTED_CHANGES.values(), *(tags for files, tags in CHANGES_IN.items() if re.search(files, name))]
    allowed += [tags for tags, words in NAMED.items() if words in message]
    for tag, value in old.items():
        # HEIF may store one profile twice, and we store it once.
        found = new.get(re.sub(r"^(ICC[-_]\w+?)\d:", r"\1:", tag))
        if found is None and re.search(DEFAULTS, tag) and set(str(value).split()) == {"1"}:
            continue
        if found != value and not re.search("|".join(allowed), tag):
            yield f"{name}: {tag} was {value!s:.40} and is {found!s:.40}"


@pytest.mark.parametrize("folder", [*(f"files/{name}" for name in FOLDERS.split()), "faults"])
def test_nothing_goes_in_silence(folder, shared, tmp_path):
    messages = {}
    for source in stills(shared / folder):
        reason = next((reason for pattern, reason in REFUSED.items() if re.search(pattern, source.name)), None)
        if reason is not None:
            with pytest.raises(uncast.UncastError, match=f"{source.name}: .*{reason}"):
                uncast.read(source)
            continue
        before = uncast.read(source)
        fixed = uncast.correct(before, WARM)
        messages[source] = ", ".join(save(fixed, tmp_path / source.name, before.metadata.format))
        check_pixels(before, fixed, uncast.read(tmp_path / source.name), source.name)
    assert len(messages) >= 2
    olds, news = all_tags(messages), all_tags([tmp_path / source.name for source in messages])
    faults = []
    for (source, message), old, new in zip(messages.items(), olds, news, strict=True):
        faults += unexplained(source.name, old, new, message)
        if "ExifTool:Warning" in new and "ExifTool:Warning" not in old:
            faults.append(f"{source.name}: {new['ExifTool:Warning']}")
    assert not faults, "\n".join(faults)
