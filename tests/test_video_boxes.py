"""The parsers of MP4 boxes, AVI chunks, Matroska elements and transport streams."""

import io
import zlib
from contextlib import suppress

import numpy as np
import pytest
from clips import corrected, decoded, made, other_packets
from hypothesis import given, settings
from hypothesis import strategies as st

from uncast import UncastError
from uncast.io.containers import movie
from uncast.io.containers.movie import Box
from uncast.video import matroska, riff, transport
from uncast.video.splice import Splice

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
leaves = st.builds(Box, st.sampled_from([b"free", b"stco", b"\xa9nam", movie.XMP]), st.binary(max_size=20))
tracks = st.builds(Box, st.just(b"trak"), children=st.lists(leaves, max_size=3))
damage = st.lists(st.tuples(st.integers(0, 10_000), st.sampled_from([0, 1, 7, 127, 255])), max_size=4)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return {name: made(folder / name, size="32x32", sound=True).read_bytes() for name in ("a.mp4", "a.avi")}


def damaged(data, start, changes):
    data = bytearray(data)
    for offset, value in changes:
        data[start + offset % (len(data) - start)] = value
    return io.BytesIO(data)


@seeded
@given(st.lists(leaves | tracks, max_size=4))
def test_boxes_round_trip(children):
    assert movie.read_index(io.BytesIO(bytes(Box(b"moov", children=children)))).children == children


@seeded
@given(changes=damage)
def test_a_damaged_index_is_spliced_or_refused(clips, changes):
    with suppress(UncastError):
        splice = Splice(damaged(clips["a.mp4"], clips["a.mp4"].index(b"moov"), changes), 1)
        if splice.is_possible:
            splice.write(io.BytesIO(clips["a.mp4"]), output := io.BytesIO(), lambda: None)
            assert movie.read_index(output).all(b"trak")


@seeded
@given(changes=damage, body=st.binary(max_size=30))
def test_chunks_round_trip_and_damaged_ones_are_passed_over(clips, changes, body):
    assert len(riff.extras(damaged(clips["a.avi"], 0, changes))[0]) < len(clips["a.avi"])
    chunk = b"IDIT" + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2)
    riff.put_back(file := io.BytesIO(clips["a.avi"]), chunk)
    assert riff.extras(file) == (chunk, [])


def test_large_files_get_wide_sizes_and_offsets(tmp_path, monkeypatch):
    source = made(tmp_path / "a.mp4", "-pix_fmt yuv420p -movflags faststart", seconds=1, sound=True)
    corrected(source, tmp_path / "narrow.mp4")
    monkeypatch.setattr(movie, "LARGEST_SIZE", 5000)
    corrected(source, tmp_path / "wide.mp4")
    data = (tmp_path / "wide.mp4").read_bytes()
    assert b"co64" in data and b"\0\0\0\1mdat" in data and other_packets(tmp_path / "wide.mp4") == other_packets(source)
    assert np.array_equal(*([f.to_ndarray() for f in decoded(tmp_path / name)] for name in ("wide.mp4", "narrow.mp4")))


@seeded
@given(st.lists(st.binary(max_size=100), min_size=1, max_size=5), st.data())
def test_matroska_blocks_are_walked_and_any_change_to_them_is_found(blocks, data):
    def element(name, body):
        return bytes.fromhex(name) + (0x4000 + len(body)).to_bytes(2) + body

    body = b"".join(element("a3", block) for block in blocks)
    whole = element("18538067", element("1f43b675", element("bf", zlib.crc32(body).to_bytes(4, "little")) + body))
    assert list(matroska.checked(io.BytesIO(whole)))[-1] == len(whole)
    changed = bytearray(whole)
    changed[-data.draw(st.integers(1, len(body)))] ^= data.draw(st.integers(1, 255))
    for bad in (changed, whole[: data.draw(st.integers(1, len(whole) - 1))]):
        with pytest.raises(UncastError):
            list(matroska.checked(io.BytesIO(bad)))


@seeded
@given(st.lists(st.binary(min_size=11, max_size=11), min_size=16, max_size=40))
def test_the_recordings_of_a_transport_stream_make_up_the_file(headers):
    whole = b"".join((b"G" + header).ljust(188, b"\xff") for header in headers)
    parts = transport.recordings(io.BytesIO(whole), lambda: None)
    assert b"".join(whole[part.start : part.stop] for part in parts) == whole
