"""The model card: the JSON inside a model file that says how to run it and where it came from."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

from uncast.errors import UncastError

KEY = "uncast"
FORMAT = 2
LARGEST_SIDE = 4096
FACTS = ("fine", "mixed", "water", "faded")
"""What a model's `facts` output gives the probability of: that the picture's colours are its own, that it has more than
one light, that it was taken under water, and that it is a faded print."""


@dataclass(frozen=True)
class Card:
    domain: Literal["raw", "photo"]
    """What the model takes: sensor RGB, or finished photos in linear sRGB."""
    size: tuple[int, int]
    """The input's height and width."""
    output: Literal["global", "map"] = "global"
    upsampling: Literal["box", "edges"] = "edges"
    """How a map is brought to the image's size."""
    any_orientation: bool = False
    """Whether the model was trained on turned and mirrored images."""
    facts: list[str] = field(default_factory=list)
    """Those of the `FACTS` that it was taught."""
    data: list[dict[str, Any]] = field(default_factory=list)
    """Each training set: its name, cameras, credit and terms, and an id for each image."""
    recipe: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    """Results on images that were held out."""
    format: int = FORMAT

    @cached_property
    def training_ids(self) -> set[str]:
        return {name for source in self.data for name in source["ids"].split()}

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | None) -> Card:
        if text is None:
            raise UncastError("an ONNX model, but not one of uncast's: it has no model card")
        fields = json.loads(text)
        if fields["format"] > FORMAT:
            raise UncastError(f"model format {fields['format']} needs a newer uncast; this one reads up to {FORMAT}")
        height, width = fields["size"]
        if not (1 <= height <= LARGEST_SIDE and 1 <= width <= LARGEST_SIDE):
            raise UncastError(f"its card gives an input of {width}x{height}; a side is from 1 to {LARGEST_SIDE} pixels")
        return cls(**fields | {"size": (height, width)})
