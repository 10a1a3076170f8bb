"""Which of an `Edit`'s options the page may set, and what a change to one does to the others."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from uncast.core import spec
from uncast.core.edit import FINDING, GIVING, RANGES, Edit, Region
from uncast.core.image import Image
from uncast.errors import UsageError
from uncast.estimators.registry import METHODS
from uncast.viewer.pictures import size_of

SETTABLE = ("method", "local", "chart", *RANGES)
"""None of them is a path, so the page can open no file."""
ABOUT_THE_LIGHT = {each.name for each in fields(Edit) if each.metadata["group"] in (FINDING, GIVING)}
_BEST_COMPARED = ("auto", "as-shot", "fc4", "grey-world", "shades-of-grey", "grey-edge", "pca", "greyness-index")


def described() -> dict[str, Any]:
    """What the page needs to offer them."""
    return {
        "defaults": {each.name: each.default for each in fields(Edit)},
        "help": {each.name: each.metadata["help"].replace("`", "") for each in fields(Edit) if each.name in SETTABLE},
        "limits": RANGES,
        "methods": {name: description for name, (description, _) in METHODS.items()},
    }


def checked(changes: object) -> dict[str, Any]:
    """Changes that came from the page. `Edit` checks their values."""
    if not isinstance(changes, dict):
        raise UsageError("changes must be a set of options")
    for name in changes:
        if name not in SETTABLE:
            raise spec.unknown("option", name, SETTABLE)
    if str(changes.get("method", "auto")) not in METHODS:
        raise spec.unknown("method", str(changes["method"]), METHODS)
    return changes


def changed(edit: Edit, changes: Mapping[str, Any]) -> Edit:
    """`edit` with `changes`. A new way to find the light takes the place of the old one."""
    if not changes:
        return edit
    options = edit.to_dict()
    has_one_light = edit.gives_light or edit.chart
    has_new_source = any(name in ABOUT_THE_LIGHT and name != "local" for name in changes)
    if has_new_source or (changes.get("local") and has_one_light):
        kept = {"local"} if changes.keys() & {"method", "region"} else set()
        options = {name: value for name, value in options.items() if name not in ABOUT_THE_LIGHT - kept}
    options |= changes
    return Edit.from_dict({name: value for name, value in options.items() if value is not False})


def with_grey(edit: Edit, image: Image, x: float, y: float) -> Edit:
    """`edit` after a click on something grey, at shares of the width and height. In mixed light, clicks add up."""
    if not (0 <= x <= 1 and 0 <= y <= 1):
        raise UsageError("x and y must be from 0 to 1")
    earlier = edit.region if edit.local else ()
    return changed(edit, {"region": [*earlier, _around(x, y, *size_of(image))]})


def _around(x: float, y: float, width: int, height: int) -> Region:
    """A square a hundredth of the photo wide, moved inside it if need be."""
    side = min(width, height, max(3, max(width, height) // 100))
    left = min(max(0, int(x * width - side / 2)), width - side)
    top = min(max(0, int(y * height - side / 2)), height - side)
    return left, top, side, side


def belongs_to_its_photo(edit: Edit) -> bool:
    """Whether the light is measured on something that other photos need not show."""
    return bool(edit.region) or edit.chart or edit.mask is not None


def fitting_methods(image: Image) -> list[str]:
    def fits(name: str) -> bool:
        if name == "as-shot":
            return image.as_shot is not None
        is_sensor_model = METHODS[name][1] is None
        return image.space.is_sensor or not is_sensor_model

    return list(filter(fits, METHODS))


def compared_methods(image: Image) -> list[str]:
    fitting = fitting_methods(image)
    return [name for name in _BEST_COMPARED if name in fitting][:6]
