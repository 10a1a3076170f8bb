"""The ways in and out: paths, bytes and file objects, whole writes, and CSV."""

import csv
import errno
import io
import os
import pickle
import stat
import struct
import zlib

import numpy as np
import pytest
import tifffile
from still_files import SUFFIXES, encoded

import uncast
from uncast.core.image import Metadata
from uncast.io import atomic, save, spreadsheet


def test_content_decides_the_format(files, tmp_path):
    (tmp_path / "renamed.tif").write_bytes((files / "raw/canon_eos_6d.dng").read_bytes())
    assert uncast.read(tmp_path / "renamed.tif").encoding == "raw"
    assert uncast.read(files / "raw-undecodable/Issue_247-1.nef").metadata.format == "jpeg"


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0.001, 0.05, 0.6, 0.995])
def test_cut_off_files_are_refused(suffix, share, warm, tmp_path):
    save(uncast.Image(warm[:128, :128], metadata=Metadata(orientation=3)), path := tmp_path / f"cut{suffix}")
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


class Pipe(io.RawIOBase):
    """Cannot seek, and moves only a little at a time."""

    def __init__(self, data=b""):
        self.data = bytearray(data)

    def readinto(self, buffer):
        size = min(len(buffer), len(self.data), 1000)
        buffer[:size], self.data = self.data[:size], self.data[size:]
        return size

    def write(self, data):
        self.data += data[:1000]
        return min(len(data), 1000)


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_bytes_pipes_and_paths_agree(suffix, warm, tmp_path):
    image, path, pipe = uncast.Image(warm[:64, :64]), tmp_path / f"a{suffix}", Pipe()
    uncast.write(image, path)
    uncast.write(image, pipe, format=suffix)
    assert pipe.data == path.read_bytes()
    for source in (bytes(pipe.data), memoryview(bytes(pipe.data)), pipe):
        assert np.array_equal(uncast.read(source).pixels, uncast.read(path).pixels)
    assert encoded(pickle.loads(pickle.dumps(uncast.read(path))), suffix) == encoded(uncast.read(path), suffix)


def test_a_file_object_gets_the_format_of_its_name_or_of_the_source(photo, tmp_path):
    with (tmp_path / "a.png").open("wb") as file:
        uncast.write(uncast.read(photo), file)
    uncast.write(uncast.read(photo), buffer := io.BytesIO())
    assert [uncast.read(each).metadata.format for each in (tmp_path / "a.png", buffer.getvalue())] == ["png", "jpeg"]


def test_wrong_calls_say_what_to_do(photo, warm):
    calls = {
        "open as text": lambda: uncast.read(io.StringIO("a")),
        "takes a path, bytes": lambda: uncast.read(3),
        "<bytes>: the file is empty": lambda: uncast.read(b""),
        "say which format": lambda: uncast.write(uncast.Image(warm), io.BytesIO()),
        "use one of jpeg, png": lambda: uncast.write(uncast.Image(warm), io.BytesIO(), format="dng"),
        'open with "wb"': lambda: uncast.write(uncast.read(photo), io.StringIO()),
        "at most 16383 pixels a side": lambda: encoded(np.zeros((1, 20000, 3), np.uint8), "webp"),
    }
    for words, call in calls.items():
        with pytest.raises(uncast.UncastError, match=words):
            call()


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_result_has_its_sources_time_and_is_private_from_the_start(photo, tmp_path):
    photo.chmod(0o400)
    os.utime(photo, ns=(10**18, 10**18))
    with atomic.replacing(target := tmp_path / "out/a.jpg", like=photo) as file:
        (partial,) = target.parent.iterdir()
        assert mode(partial) == 0o600
        file.write(b"new")
    assert (mode(target), target.stat().st_mtime_ns, target.read_bytes()) == (0o600, 10**18, b"new")


def test_a_replaced_file_keeps_its_permissions_and_outlives_a_failure(photo):
    photo.chmod(0o660)
    before = photo.read_bytes()
    with pytest.raises(OSError, match="full"), atomic.replacing(photo) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o660
        raise OSError(errno.ENOSPC, "full")
    assert list(photo.parent.iterdir()) == [photo] and photo.read_bytes() == before


def test_csv_holds_no_terminal_escapes_or_formulas():
    line = spreadsheet.line(["a\x1b[2J\x9b\r\udcff.jpg", "=1+1", "\r@x", "caf\u00e9, 2", -1.5])
    assert next(csv.reader([line])) == [r"a\x1b[2J\x9b\r\udcff.jpg", "'=1+1", r"'\r@x", "caf\u00e9, 2", "-1.5"]


def test_the_path_may_be_given_by_name(photo, tmp_path):
    uncast.write(image=uncast.read(path=photo), path=tmp_path / "b.png")
    assert uncast.read(path=tmp_path / "b.png").pixels.shape == uncast.read(photo).pixels.shape
