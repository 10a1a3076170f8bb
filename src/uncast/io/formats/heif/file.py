"""Read a HEIF still, and write one, with either codec."""

import copy
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from uncast.core.image import Image, Metadata
from uncast.errors import UncastError
from uncast.io.containers import units
from uncast.io.containers.item_packing import pack
from uncast.io.containers.items import Container
from uncast.io.conversion import at_depth, depth, integer_samples
from uncast.io.fitting import detached
from uncast.io.formats.assembly import assembled
from uncast.io.formats.heif import details, geometry, grafting
from uncast.io.formats.heif.attachments import Attachments
from uncast.io.formats.heif.grafting import CODED, Coding, Encoder
from uncast.io.limits import check_size
from uncast.io.metadata import profiles
from uncast.io.metadata.outgoing import NOTHING

type Decoder = Callable[[bytes, Container], tuple[np.ndarray, Coding]]
"""Gives the main picture's samples, cropped but not turned, and how they were coded."""

_SEQUENCE_BRANDS = (b"msf1", b"hevc", b"hevx")


@dataclass(frozen=True)
class Native:
    stored: Metadata
    container: Container
    attachments: Attachments
    coding: Coding
    alpha_sum: int | None
    """Tells whether the coded alpha still serves."""


def read(data: bytes, kind: str, decode: Decoder) -> Image:
    container = Container.parse(data)
    check_size(*container.main.size())
    _check_simple(container)
    check_whole(container)
    attachments, stored = Attachments.of(data), details.read(container, kind)
    stored = replace(stored, bound=stored.bound + attachments.bound, lost=stored.lost + attachments.lost)
    samples, coding = decode(data, container)
    image = assembled([samples], stored, None, white=2**coding.bits - 1, **details.colour(stored, coding.code_points))
    native = Native(stored, container, attachments, coding, _checksum(image.alpha))
    return replace(image, metadata=replace(stored, native=native))


def _check_simple(container: Container) -> None:
    for tile in geometry.tiles(container, container.main):
        if tile.kind not in CODED:
            raise UncastError(f"HEIF pictures of the kind {tile.kind!r} are not supported")
    if b"prem" in container.main.references:
        raise UncastError("premultiplied alpha is not supported in HEIF")
    parts = {number for item in container.items.values() for number in item.references.get(b"dimg", ())}
    for number, item in container.items.items():
        is_own = number == container.primary or number in parts or item.references.keys() & {b"auxl", b"thmb"}
        if item.kind in (*CODED, b"grid") and not is_own:
            raise UncastError("HEIF files that hold several photos are not supported")


def check_whole(container: Container) -> None:
    """The decoders scale a picture to any size that is claimed, and draw nonsense where its data has a hole."""
    for item in container.items.values():
        if item.kind == b"hvc1" and units.is_damaged_hevc(item.data, item.property(b"hvcC")):
            raise UncastError("the HEIC data is damaged: part of the picture is missing")
        if item.kind == b"av01":
            check_held(item.size(), units.av1_size(item.data))
        if item.kind == b"grid":
            check_held(item.size(), geometry.tiled_size(container, item))


def check_held(claimed: tuple[int, int], held: tuple[int, int]) -> None:
    if claimed[0] > held[0] or claimed[1] > held[1]:
        raise UncastError("it is damaged: it claims {}x{} pixels, and holds {}x{}".format(*claimed, *held))


def _checksum(alpha: np.ndarray | None) -> int | None:
    return None if alpha is None else zlib.crc32(np.ascontiguousarray(alpha))


def write(image: Image, file: IO[bytes], quality: int | None, encode: Encoder) -> list[str]:
    native, left_out = image.metadata.native, list[str]()
    if isinstance(native, Native) and _fits(native, image):
        container = copy.deepcopy(native.container)
        image = at_depth(image, native.coding.bits)
        left_out = grafting.graft(container, image, replace(native.coding, quality=quality), encode)
        container.brands = _without_sequence(container.brands)
        stored, attachments = native.stored, native.attachments
    else:
        bits = native.coding.bits if isinstance(native, Native) else 8 if depth(image) <= 8 else 10
        image = at_depth(detached(image, left_out), bits)
        container = _new_container(image, bits, quality, encode)
        stored, attachments = NOTHING, Attachments()
    details.rewrite(container, stored, image)
    data = pack(container)
    file.writelines([data, *attachments.moved_to(len(data))])
    return left_out


def _fits(native: Native, image: Image) -> bool:
    is_same_size = image.pixels.shape[:2] == geometry.shown_size(native.container.main)
    has_room = image.is_grey or native.coding.chroma != "400"
    return is_same_size and has_room and _checksum(image.alpha) == native.alpha_sum


def _without_sequence(brands: bytes) -> bytes:
    major, version = b"heic" if brands[:4] in _SEQUENCE_BRANDS else brands[:4], brands[4:8]
    listed = [brands[at : at + 4] for at in range(8, len(brands), 4)]
    return b"".join([major, version, *(brand for brand in listed if brand not in _SEQUENCE_BRANDS)])


def _new_container(image: Image, bits: int, quality: int | None, encode: Encoder) -> Container:
    primaries, transfer = profiles.code_points(image)
    matrix = grafting.BT2020_MATRIX if primaries == profiles.BT2020 else grafting.BT601_MATRIX
    coding = Coding(bits, "400" if image.is_grey else "420", (primaries, transfer, matrix), quality)
    container = Container.parse(encode(integer_samples(image, bits), coding))
    container.main.set_property(b"colr", coding.nclx, prefix=b"nclx")
    return container
