"""Seeded round trips of the container parsers, and damaged files, from which only UncastError may come."""

import io
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import PIL.Image
import pytest
from conftest import scene
from hypothesis import given, settings
from hypothesis import strategies as st
from still_files import SUFFIXES, encoded, xmp

import uncast
from uncast.core.image import Metadata
from uncast.io import save
from uncast.io.containers import blocks, boxes, chunks, directories, movie, riff, segments, tags, tracks, units
from uncast.io.containers.item_packing import pack
from uncast.io.containers.items import Container, Item
from uncast.io.containers.window import Window
from uncast.io.formats.heif import file as heif
from uncast.io.metadata import photoshop

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
bodies = st.binary(max_size=40)
kinds = st.text("abcdWXYZ", min_size=4, max_size=4).map(str.encode)


@quick
@given(st.lists(st.tuples(st.sampled_from([0xE0, 0xE1, 0xEF, 0xFE, 0xDB, 0xDA]), bodies)), bodies, bodies)
def test_segments(parts, coded, trailer):
    stuffed = coded.replace(b"\xff", b"\xff\0")
    data = b"\xff\xd8" + b"".join(bytes(segments.Segment(*part)) + stuffed * (part[0] == 0xDA) for part in parts)
    stream = segments.walk(data + segments.END + trailer)
    assert [(each.marker, each.body) for each in stream.segments] == parts
    assert all(data.startswith(each.body, each.offset) for each in stream.segments)
    assert (stream.end, stream.is_closed) == (len(data) + 2, True)


@quick
@given(st.lists(st.builds(chunks.Chunk, kinds, bodies)), bodies)
def test_png_chunks(parts, trailer):
    parts = [*parts, chunks.Chunk(b"IEND", b"")]
    assert chunks.parse(b"".join(chunks.pieces(parts)) + trailer) == (parts, trailer)


@quick
@given(st.lists(st.tuples(kinds, bodies)), bodies)
def test_boxes_and_webp_chunks(parts, trailer):
    assert boxes.parse(boxes.packed(parts)) == parts
    assert riff.parse(riff.packed(parts) + trailer) == (parts, trailer)


@quick
@given(st.lists(st.binary(max_size=600)), bodies)
def test_gif_blocks(comments, trailer):
    parts = [blocks.Block(blocks.COMMENT, data=blocks.in_parts(comment)) for comment in comments]
    parts = [blocks.Block(b"GIF89a\1\0\1\0\x80\0\0", bytes(6)), *parts, blocks.Block(blocks.END, data=trailer)]
    assert blocks.parse(b"".join(map(bytes, parts))) == parts
    assert [blocks.joined(part.data) for part in parts[1:-1]] == comments


@quick
@given(bodies, bodies)
def test_photoshop_resources(first, second):
    other = b"8BIM\x07\xd0\4path\0\0\0\0\1x\0"
    block = photoshop.with_iptc(photoshop.with_iptc(other, first), second)
    assert photoshop.iptc_in(block) == second and photoshop.with_iptc(block, b"") == other


properties = st.lists(st.tuples(st.builds(boxes.Box, kinds, bodies), st.booleans()), max_size=4)
ids = st.integers(1, 9) | st.integers(0xFFFF, 0x10001)
references = st.dictionaries(kinds, st.lists(ids, max_size=3), max_size=2)
items = st.builds(Item, kinds, bodies, bodies, properties, references, st.booleans(), st.booleans())


@quick
@given(st.dictionaries(ids, items, min_size=1, max_size=5), st.sampled_from([0, 200]))
def test_heif_items(found, more_properties):
    primary = min(found)
    found[primary].properties += [(boxes.Box(b"many", bytes([index])), True) for index in range(more_properties)]
    meta = [boxes.Box(b"pitm", b"\1\0\0\0" + primary.to_bytes(4))]
    back = Container.parse(pack(Container(b"heic\0\0\0\0", meta, primary, found)))
    assert (back.items, back.primary) == (found, primary)


@st.composite
def directory_tags(draw):
    kind = draw(st.sampled_from([kind for kind in directories.SIZES if kind < directories.LONG8]))
    size = draw(st.integers(0, 5)) * directories.SIZES[kind]
    return directories.Tag(kind, draw(st.binary(min_size=size, max_size=size)))


def contents(directory):
    own = {code: (tag.kind, tag.value) for code, tag in directory.tags.items()}
    return own, {code: contents(child) for code, child in directory.children.items()}


tag_sets = st.dictionaries(st.integers(1, 30000), directory_tags(), min_size=1, max_size=6)


@quick
@given(st.sampled_from("<>"), tag_sets, tag_sets, st.integers(16, 999))
def test_directories(order, first, second, note_at):
    note = directories.Tag(directories.UNDEFINED, b"a maker's note", note_at)
    details = directories.Directory(order, second | {tags.MAKER_NOTE: note})
    directory = directories.Directory(order, first, {tags.EXIF: details})
    data = directories.as_exif(directory)
    assert contents(directories.parse(data)) == contents(directories.parse(Window(io.BytesIO(data))))
    assert contents(directories.parse(data)) == contents(directory) and data.startswith(note.value, note_at)
    assert contents(directory.in_order("<").in_order(">").in_order(order)) == contents(directory)


@cache
def example(name):
    pixels = (scene(16, 16) * 400).astype(np.uint8)
    if name == "animated.avif":
        first, second = PIL.Image.fromarray(pixels), PIL.Image.fromarray(pixels[::-1])
        first.save(buffer := io.BytesIO(), "AVIF", save_all=True, append_images=[second], duration=50)
        track = movie.Box.parse(b"trak", boxes.find(buffer.getvalue(), b"moov", b"trak").replace(b"pict", b"meta"))
        return tracks.completed(buffer.getvalue(), tracks.Movie(others=(tracks.Track(track, [bytes(2000)], 1000),)), 2)
    metadata = Metadata(orientation=6, xmp=xmp(), iptc=b"\x1c\2\x50\0\1a", dpi=(72, 72))
    return encoded(uncast.Image(pixels, metadata=metadata), name)


@st.composite
def damaged(draw, name):
    data = bytearray(example(name))
    for at, value in draw(st.lists(st.tuples(st.integers(0, len(data) - 1), st.integers(0, 255)), max_size=4)):
        data[at] = value
    return bytes(data[: draw(st.just(len(data)) | st.integers(0, len(data)))])


PARSERS = {
    ".jpg": lambda data: segments.frame(segments.walk(data).segments),
    ".png": chunks.parse,
    ".tif": lambda data: directories.as_exif(directories.parse(data)),
    ".webp": riff.parse,
    ".heic": lambda data: (pack(Container.parse(data)), heif.check_whole(Container.parse(data))),
    ".gif": blocks.parse,
    "animated.avif": lambda data: (tracks.Movie.of(data), tracks.plays(data), tracks.durations(data, 2)),
    ".avif": lambda data: units.av1_size(Container.parse(data).main.data),
}


@pytest.mark.parametrize("name", PARSERS)
@settings(quick, max_examples=200)
@given(st.data())
def test_parsers_raise_only_our_error(name, data):
    with suppress(uncast.UncastError):
        PARSERS[name](data.draw(damaged(name)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*SUFFIXES, "animated.avif"])
@settings(quick, max_examples=40)
@given(st.data())
def test_a_damaged_file_is_refused_or_comes_back_readable(name, data):
    try:
        image = uncast.read(data.draw(damaged(name)))
    except uncast.UncastError:
        return
    if image.pixels.size < 100_000:
        save(replace(image, pixels=image.pixels[::-1]), buffer := io.BytesIO())
        assert uncast.read(buffer.getvalue()).pixels.size == image.pixels.size
