"""XMP sidecars that give a RAW converter the white balance."""

from pathlib import Path
from xml.dom import minidom

from uncast.core.illuminant import Illuminant
from uncast.errors import UncastError, naming
from uncast.io.atomic import write_bytes

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
CAMERA_RAW = "http://ns.adobe.com/camera-raw-settings/1.0/"
_EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>""".encode()


def write(raw: Path, light: Illuminant) -> Path:
    """Set the temperature and tint in the sidecar of `raw`. All else in an existing one is kept."""
    if light.kelvin is None or light.tint is None:
        raise UncastError(f"{raw}: this camera's colour matrix is not known, so its light has no temperature")
    path = next((p for p in map(raw.with_suffix, (".xmp", ".XMP")) if p.exists()), raw.with_suffix(".xmp"))
    values = {"WhiteBalance": "Custom", "Temperature": str(round(min(max(light.kelvin, 2000), 50000)))}
    values["Tint"] = f"{round(min(max(light.tint, -150), 150)):+d}"
    with naming(path, "is not XMP, and was left as it is"):
        document = minidom.parseString(path.read_bytes() if path.exists() else _EMPTY)
        root = document.getElementsByTagNameNS(RDF, "RDF")[0]
        # Only the top level: presets and masks nest settings of the same names.
        descriptions = [node for node in root.getElementsByTagNameNS(RDF, "Description") if node.parentNode is root]
        for description in descriptions:
            for name in values:
                if description.hasAttributeNS(CAMERA_RAW, name):
                    description.removeAttributeNS(CAMERA_RAW, name)
                for node in description.getElementsByTagNameNS(CAMERA_RAW, name):
                    if node.parentNode is description:
                        description.removeChild(node)
        target = next((node for node in descriptions if node.hasAttribute("xmlns:crs")), descriptions[0])
        target.setAttribute("xmlns:crs", CAMERA_RAW)
        for name, value in values.items():
            target.setAttributeNS(CAMERA_RAW, f"crs:{name}", value)
        write_bytes(path, "\n".join(node.toxml() for node in document.childNodes).encode() + b"\n")
    return path
