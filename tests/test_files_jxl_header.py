"""What JPEG XL says only in its codestream's header."""

import struct

import imagecodecs
import numpy as np
import pytest
from conftest import difference
from hypothesis import given
from hypothesis import strategies as st
from still_files import rewritten

import uncast
from uncast.io.formats.jxl import header

PQ, HLG = 16, 18


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
@pytest.mark.parametrize("in_boxes", [False, True])
def test_premultiplied_alpha_is_corrected_as_the_colour_under_it(dtype, white, in_boxes, warm):
    straight = (np.dstack([warm[:33, :47], np.full((33, 47), 102)]) / 255 * white).astype(dtype)
    share = np.array([0.4, 0.4, 0.4, 1])
    options = {"transfer": 13, "usecontainer": in_boxes}
    data = imagecodecs.jpegxl_encode((straight * share).astype(dtype), extrasample=1, **options)
    plain = imagecodecs.jpegxl_encode(straight, **options)
    assert difference(uncast.read(data).pixels, straight[..., :3]).max() <= 0.012 * white
    (new, names), (wanted, _) = rewritten(data), rewritten(plain)
    assert difference(imagecodecs.jpegxl_decode(new), imagecodecs.jpegxl_decode(wanted) * share).mean() < 0.004 * white
    assert difference(uncast.read(new).pixels, uncast.read(wanted).pixels).mean() < 0.01 * white
    assert names == ""


@pytest.mark.parametrize("shape", [(16, 16, 3), (9, 700, 4), (30, 40)])
@pytest.mark.parametrize(
    ("colour", "nits"),
    [({}, 255), ({"gamma": 0.45}, 255), ({"transfer": PQ, "primaries": 9}, 10_000), ({"transfer": HLG}, 1000)],
)
def test_the_usual_intensity_targets_are_kept(shape, colour, nits):
    data = imagecodecs.jpegxl_encode(np.full(shape, 99, np.uint8), **colour)
    new, names = rewritten(data)
    assert header.parse(data) == header.parse(new) == (False, nits) and names == ""


def test_another_intensity_target_is_named(warm):
    data = imagecodecs.jpegxl_encode(warm[:16, :16], transfer=PQ)
    usual, other = (int.from_bytes(struct.pack(">e", nits)) for nits in (10_000, 4000))
    bits = int.from_bytes(data, "little")
    at = next(at for at in range(200) if bits >> at & 0xFFFF == usual)
    changed = (bits ^ (usual ^ other) << at).to_bytes(len(data), "little")
    assert rewritten(changed)[1] == "the intensity target of 4000 nits"


@given(st.binary(max_size=60))
def test_any_bytes_give_a_header(data):
    assert isinstance(header.parse(data).is_premultiplied, bool)
