"""What the user wants done to a photo. Each option is declared here, once, and this file loads no NumPy."""

# ruff: noqa: RUF009
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from uncast.colour.encoding import Encoding
from uncast.core import spec
from uncast.core.regions import Region, regions_of
from uncast.errors import UsageError

if TYPE_CHECKING:
    import numpy as np

    from uncast.core.illuminant import Illuminant
    from uncast.core.preview import Preview

type FilePath = str | os.PathLike[str]

FINDING, GIVING, CONTROLS, READING = "Finding the light", "Giving the light", "Controls", "Reading the values"
_OTHER_PARAMETERS = ("order", "percent", "threshold")
RANGES = {"strength": (0, 2), "warmth": (-130, 130), "kelvin": (1500, 50_000), "tint": (-150, 150)}


def option(group: str, typed: Any, default: Any, help: str, alias: str | None = None) -> Any:
    """A field with what the command needs to offer it. `typed` is its type on a command line."""
    return field(default=default, metadata={"group": group, "typed": typed, "help": help, "alias": alias})


@dataclass(frozen=True, eq=False)
class Edit:
    """Where the light comes from, and the controls. Options that are wrong or exclude each other are refused."""

    method: FilePath | Callable[[Preview], Illuminant] = option(
        FINDING, str, "auto",
        "A name from `uncast list`, with any parameters (`grey-edge:p=3,sigma=9`), or a model file.", "-m",
    )  # fmt: skip
    local: bool | None = option(FINDING, bool | None, None, "Find a map of the light, for scenes with more than one.")
    region: tuple[Region, ...] = option(
        FINDING, tuple[str, ...], (),
        "X,Y,WIDTH,HEIGHT of something grey, in pixels of the photo as it is shown. "
        "Several are pooled or, with --local, each is taken to lie under its own light.",
    )  # fmt: skip
    chart: bool = option(FINDING, bool, False, "Find a 24-patch colour chart, and make its greys neutral.")
    mask: np.ndarray | FilePath | None = option(
        FINDING, Path | None, None, "A picture that is white where the photo may be used."
    )
    p: float | None = option(FINDING, float | None, None, "The Minkowski norm of a statistical method.")
    sigma: float | None = option(FINDING, float | None, None, "The smoothing of a statistical method.")
    reference: FilePath | None = option(
        GIVING, Path | None, None, "Use the light of this photo. --region, --chart and --mask then refer to it."
    )
    light: Illuminant | FilePath | None = option(
        GIVING, Path | None, None, "Use a light saved by `uncast estimate --save`."
    )
    kelvin: float | None = option(GIVING, float | None, None, "Use a light of this temperature.")
    tint: float | None = option(
        GIVING, float | None, None, "With --kelvin: positive for a greenish light, negative for a magenta one."
    )
    strength: float = option(CONTROLS, float, 1.0, "How much of the cast to remove, from 0 to 2.")
    warmth: float = option(CONTROLS, float, 0.0, "Mireds by which to make the result warmer, or cooler if negative.")
    encoding: Encoding | None = option(
        READING, Encoding | None, None, "What the values are, if the files do not say or are wrong."
    )
    black: float | None = option(READING, float | None, None, "The value of no light.")
    white: float | None = option(READING, float | None, None, "The value of full scale.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "region", regions_of(self.region))
        self._check_values()
        self._check_conflicts()

    @classmethod
    def of(cls, method: Any = "auto", **options: Any) -> Edit:
        """From the arguments of `correct`: `method` may also be an `Edit`, a light or a saved light's path."""
        names = *cls.__dataclass_fields__, *_OTHER_PARAMETERS
        for name in options:
            if name not in names:
                raise spec.unknown("option", name, names)
        parameters = {name: options.pop(name) for name in _OTHER_PARAMETERS if name in options}
        if isinstance(method, Edit):
            edit = replace(method, **options) if options else method
        elif not _is_light(method):
            edit = cls(method, **options)
        elif options.get("light") is None:
            edit = cls(**options | {"light": method})
        else:
            raise UsageError("the light is given twice: as the method and as light")
        return replace(edit, method=spec.joined(edit.method, parameters)) if parameters else edit

    @property
    def parameters(self) -> dict[str, float]:
        """Those of the method that have options of their own."""
        return {name: value for name, value in (("p", self.p), ("sigma", self.sigma)) if value is not None}

    @property
    def gives_light(self) -> bool:
        """Whether the light is the same whatever photo is corrected."""
        return any(value is not None for value in (self.light, self.kelvin, self.reference))

    @property
    def uses_auto(self) -> bool:
        """Whether each photo's light comes from the shipped network."""
        return self.method == "auto" and not (self.gives_light or self.region or self.chart)

    def with_light(self, light: Illuminant) -> Edit:
        """The same controls and reading of the values, with `light` in place of any way to find one."""
        kept = (each.name for each in fields(self) if each.metadata["group"] in (CONTROLS, READING))
        return Edit(light=light, **{name: getattr(self, name) for name in kept})

    def to_dict(self) -> dict[str, Any]:
        """The options that are not at their defaults, fit for JSON. A function or a mask array cannot be saved."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        plain = ((each, _plain(each.name, value)) for each, value in values if value is not None)
        return {each.name: value for each, value in plain if value not in (each.default, [])}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Edit:
        """The inverse of `to_dict`."""
        if isinstance(saved.get("light"), dict):
            from uncast.core.illuminant import Illuminant

            return cls.of(**{**saved, "light": Illuminant.from_dict(saved["light"])})
        return cls.of(**saved)

    def _check_values(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            is_given_number = value is not each.default and each.metadata["typed"] in (float, float | None)
            if is_given_number and not isinstance(value, Real):
                raise UsageError(f"{each.name} must be a number, not {value!r}")
        for name, (least, most) in RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise UsageError(f"{name} must be from {least} to {most}, not {value:g}")
        for name in ("local", "chart"):
            if getattr(self, name) not in (None, True, False):
                raise UsageError(f"{name} must be true or false, not {getattr(self, name)!r}")
        if self.encoding not in (None, *get_args(Encoding)):
            raise spec.unknown("encoding", str(self.encoding), get_args(Encoding))
        if not (isinstance(self.method, str | os.PathLike) or callable(self.method)):
            raise UsageError(f"a method is a name, a model file or an estimator, not {type(self.method).__name__}")
        if not (isinstance(self.mask, str | os.PathLike | None) or _is_array(self.mask)):
            raise UsageError(f"a mask is an array or a path, not {type(self.mask).__name__}")
        if not (isinstance(self.light, str | os.PathLike | None) or _is_light(self.light)):
            raise UsageError(f"a light is three numbers, an Illuminant or a path, not {type(self.light).__name__}")
        if not isinstance(self.reference, str | os.PathLike | None):
            raise UsageError(f"a reference is a photo's path, not {type(self.reference).__name__}")

    def _check_conflicts(self) -> None:
        """Refuse options that would have no effect."""
        if sum(value is not None for value in (self.reference, self.light, self.kelvin)) > 1:
            raise UsageError("choose one of reference, light and kelvin")
        if self.reference is not None and self.local:
            raise UsageError("a map belongs to its own photo, so a reference cannot go with local")
        if self.tint is not None and self.kelvin is None:
            raise UsageError("tint goes with kelvin")
        has_method = self.method != "auto" or bool(self.parameters)
        has_mask = self.mask is not None
        is_given = self.light is not None or self.kelvin is not None
        if is_given and (has_method or has_mask or self.region or self.chart or self.local):
            raise UsageError("a given light is applied as it is, so it takes no method, mask, region, chart or local")
        if self.region and (has_method or has_mask or self.chart):
            raise UsageError("a grey region is measured directly, so it takes no method, mask or chart")
        if self.chart and (has_method or self.local):
            raise UsageError("a chart is measured directly, so it takes no method or local")


def _is_light(method: Any) -> bool:
    if isinstance(method, str | os.PathLike):
        return os.fspath(method).lower().endswith(".json")
    is_illuminant = hasattr(method, "to_dict")  # Its class cannot be named without loading NumPy.
    return is_illuminant or _is_array(method)


def _is_array(value: Any) -> bool:
    return isinstance(value, tuple | list) or hasattr(value, "__array__") or hasattr(value, "__array_interface__")


def _plain(name: str, value: Any) -> Any:
    if name == "region":
        return [list(region) for region in value]
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if name in ("method", "mask"):
        raise UsageError(f"an edit whose {name} is not a name or a file cannot be saved")
    if name == "light":
        return value.to_dict() if hasattr(value, "to_dict") else {"rgb": [float(part) for part in value]}
    return bool(value) if name in ("local", "chart") else float(value)
