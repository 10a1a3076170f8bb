"""A damaged DNG is read or refused, and nothing else happens."""

import struct
from contextlib import suppress

import numpy as np
import pytest
from conftest import scene
from dngs import dng, mosaic, opcode_list, ratios
from hypothesis import given, settings
from hypothesis import strategies as st

import uncast
from uncast.io.formats.raw import opcodes
from uncast.io.formats.raw.dng import Code

TAGS = {
    Code.BASELINE_EXPOSURE: ratios(1),
    Code.DEFAULT_CROP_SIZE: ("H", 2, (40, 24)),
    Code.OPCODE_LIST_2: opcode_list((9, struct.pack(">10I4dIf", 0, 0, 32, 48, 0, 1, 1, 1, 1, 1, 1, 1, 0, 0, 1, 1.2))),
}


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 20), st.binary(max_size=40)), max_size=5))
def test_opcode_lists_round_trip(listed):
    assert list(opcodes.parse(opcode_list(*listed)[2])) == listed


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"compression": 52546}])
@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.dictionaries(st.integers(8, 640), st.integers(0, 255), min_size=1, max_size=3))
def test_changed_bytes_in_the_header(options, changes):
    data = bytearray(dng(mosaic(scene(32, 48)), TAGS, **options))
    for place, value in changes.items():
        data[place] = value
    with suppress(uncast.UncastError):
        assert uncast.correct(uncast.read(data), "none").pixels.dtype == np.uint16
