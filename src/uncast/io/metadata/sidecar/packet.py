"""Change a few properties of an XMP packet, and keep all the rest."""

from xml.dom import minidom

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
CAMERA_RAW = "http://ns.adobe.com/camera-raw-settings/1.0/"
_EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>""".encode()


class Packet:
    """Only properties at the top level count: presets and masks nest others of the same names."""

    def __init__(self, data: bytes) -> None:
        self.document = minidom.parseString(data.strip() or _EMPTY)
        root = self.document.getElementsByTagNameNS(RDF, "RDF")[0]
        if not children(root, RDF, "Description"):
            root.appendChild(self.document.createElementNS(RDF, f"{root.prefix}:Description"))
        self._descriptions = children(root, RDF, "Description")

    def _properties(self, namespace: str) -> list[minidom.Attr | minidom.Element]:
        """XMP may write each one as an attribute or as an element."""
        nodes = [node for each in self._descriptions for node in (*each.attributes.values(), *each.childNodes)]
        named = [node for node in nodes if isinstance(node, minidom.Attr | minidom.Element)]
        return [node for node in named if node.namespaceURI == namespace]

    def names(self, namespace: str) -> list[str]:
        return [node.localName for node in self._properties(namespace) if node.localName]

    def text(self, namespace: str, name: str) -> str:
        """A simple property's value, or nothing."""
        found = [node for node in self._properties(namespace) if node.localName == name]
        return "".join(child.nodeValue or "" for node in found[:1] for child in node.childNodes).strip()

    def remove(self, namespace: str, *names: str) -> None:
        for description in self._descriptions:
            for name in names:
                if description.hasAttributeNS(namespace, name):
                    description.removeAttributeNS(namespace, name)
                for node in children(description, namespace, name):
                    description.removeChild(node)

    def set(self, namespace: str, prefix: str, values: dict[str, object]) -> None:
        self.remove(namespace, *values)
        description = self._home(namespace, prefix)
        for name, value in values.items():
            description.setAttributeNS(namespace, f"{prefix}:{name}", str(value))

    def sequence(self, namespace: str, prefix: str, name: str) -> minidom.Element:
        """The element that holds an ordered list's items. A missing list is made."""
        for description in self._descriptions:
            for node in children(description, namespace, name):
                for sequence in children(node, RDF, "Seq"):
                    return sequence
        self.remove(namespace, name)
        description = self._home(namespace, prefix)
        node = description.appendChild(self.document.createElementNS(namespace, f"{prefix}:{name}"))
        return node.appendChild(self.document.createElementNS(RDF, f"{description.prefix}:Seq"))

    def _home(self, namespace: str, prefix: str) -> minidom.Element:
        """The description in which `prefix` stands for `namespace`."""
        declaring = [each for each in self._descriptions if each.hasAttribute(f"xmlns:{prefix}")]
        description = (declaring or self._descriptions)[0]
        description.setAttribute(f"xmlns:{prefix}", namespace)
        return description

    def as_bytes(self) -> bytes:
        return "\n".join(node.toxml() for node in self.document.childNodes).encode() + b"\n"


def children(parent: minidom.Element, namespace: str, name: str) -> list[minidom.Element]:
    elements = [node for node in parent.childNodes if isinstance(node, minidom.Element)]
    return [node for node in elements if (node.namespaceURI, node.localName) == (namespace, name)]
