"""darktable: steps added to the history in NAME.EXT.xmp. A step's parameters are the bytes of a C structure."""

import base64
import struct
import zlib
from pathlib import Path
from xml.dom import minidom

import numpy as np

from uncast.core.image import Image
from uncast.errors import UncastError
from uncast.io.metadata.sidecar.packet import RDF, Packet, children

_DARKTABLE = "http://darktable.sf.net/"
_WHITE_BALANCE, _CALIBRATION = "temperature", "channelmixerrgb"
_ADAPTATION, _NO_ADAPTATION = slice(132, 136), struct.pack("<i", 4)
"""Where the colour calibration module says how it adapts to the light, and the value for not at all."""
_PLAIN_CALIBRATION = b"".join(
    [
        np.eye(3, 4, dtype="<f4").tobytes(),  # No mixing.
        bytes(48),  # No colourfulness, brightness or grey.
        bytes(36),  # Nothing normalised, and the pipeline's own light.
        _NO_ADAPTATION,
        struct.pack("<4f2i", 0.333, 0.333, 5003, 1, 1, 2),  # x, y, kelvin, gamut compression, clipping, version.
    ]
)

type Step = dict[str, str]


def path_for(photo: Path) -> Path:
    return photo.with_name(f"{photo.name}.xmp")


def settings(grey: np.ndarray, image: Image) -> Step:
    """The module multiplies the values as they are stored, before any curve is undone."""
    stored = image.space.curve.encode(grey)
    red, green, blue = stored[1] / stored
    return _step(_WHITE_BALANCE, struct.pack("<4f", red, green, blue, green), enabled=True)


def updated(sidecar: bytes, balance: Step) -> bytes:
    packet = Packet(sidecar)
    if "history_operation" in packet.names(_DARKTABLE):
        raise UncastError("is from a darktable older than 2.0; open the photo in a newer one first")
    history = packet.sequence(_DARKTABLE, "darktable", "history")
    items = children(history, RDF, "li")
    end = int(packet.text(_DARKTABLE, "history_end") or len(items))
    end = min(end, len(items)) if end >= 0 else len(items)
    done = [_read(item) for item in items[:end]]
    current = {step["operation"]: step for step in done if step.get("multi_priority", "0") == "0"}
    has_defaults = packet.text(_DARKTABLE, "auto_presets_applied") == "1"
    wanted = [balance, *_without_adaptation(current.get(_CALIBRATION), has_defaults)]
    steps = [step for step in wanted if not step.items() <= current.get(step["operation"], {}).items()]
    if not steps:
        return sidecar
    _make_room(packet.document, end, len(steps))
    for number, step in enumerate(steps, end):
        item = packet.document.createElementNS(RDF, f"{history.prefix}:li")
        for name, value in (step | {"num": str(number)}).items():
            item.setAttributeNS(_DARKTABLE, f"darktable:{name}", value)
        history.insertBefore(item, items[end] if end < len(items) else None)
    packet.remove(_DARKTABLE, "history_current_hash")
    version = packet.text(_DARKTABLE, "xmp_version") or 4
    packet.set(_DARKTABLE, "darktable", {"xmp_version": version, "history_end": end + len(steps)})
    return packet.as_bytes()


def _step(operation: str, parameters: bytes, enabled: bool) -> Step:
    """Both modules are written at their version 3, which later releases convert."""
    return {
        "operation": operation,
        "enabled": str(int(enabled)),
        "modversion": "3",
        "params": parameters.hex(),
        "multi_name": "",
        "multi_priority": "0",
    }


def _read(item: minidom.Element) -> Step:
    return {name: value for (namespace, name), value in item.attributes.itemsNS() if namespace == _DARKTABLE and name}


def _without_adaptation(calibration: Step | None, has_defaults: bool) -> list[Step]:
    """The step, if one is needed, that stops colour calibration from balancing the photo a second time.

    darktable's default workflow turns that module on when it first opens a RAW. The user's own mixing in it is kept.
    """
    if calibration is None:
        return [] if has_defaults else [_step(_CALIBRATION, _PLAIN_CALIBRATION, enabled=False)]
    text = calibration["params"]
    parameters = bytearray(zlib.decompress(base64.b64decode(text[4:])) if text[:2] == "gz" else bytes.fromhex(text))
    if calibration["enabled"] == "0" or parameters[_ADAPTATION] == _NO_ADAPTATION:
        return []
    parameters[_ADAPTATION] = _NO_ADAPTATION
    return [calibration | {"params": parameters.hex()}]


def _make_room(document: minidom.Document, at: int, count: int) -> None:
    """Renumber the steps that the user has undone, and their masks, so that they can still be redone."""
    for item in document.getElementsByTagNameNS(RDF, "li"):
        for name in ("num", "mask_num"):
            attribute = item.getAttributeNodeNS(_DARKTABLE, name)
            if attribute and int(attribute.value) >= at:
                attribute.value = str(int(attribute.value) + count)
