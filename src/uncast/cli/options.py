"""Options that several verbs share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from uncast.errors import UsageError

if TYPE_CHECKING:
    from uncast.shoot.settings import Settings


@Parameter(name="*", group="Finding the light")
@dataclass(frozen=True)
class Finding:
    method: Annotated[str, Parameter(alias="-m")] = "auto"
    """A name from `uncast list`, with any parameters (`grey-edge:p=3,sigma=9`), or a model file."""
    local: bool = False
    """Find a map of the light, for scenes with more than one."""
    shared: bool = False
    """Find one light for all the photos."""
    region: str | None = None
    """X,Y,WIDTH,HEIGHT of something grey, in pixels of the photo as it is shown."""
    mask: Path | None = None
    """A picture that is white where the photo may be used."""
    p: float | None = None
    """The Minkowski norm of a statistical method."""
    sigma: float | None = None
    """The smoothing of a statistical method."""
    encoding: Literal["srgb", "linear", "raw"] | None = None
    """What the values are, if the files do not say or are wrong."""
    black: float | None = None
    """The value of no light."""
    white: float | None = None
    """The value of full scale."""

    def settings(self, **more: Any) -> Settings:
        from uncast.shoot.settings import Settings

        if self.local and self.shared:
            raise UsageError("--shared finds one light, so it cannot go with --local")
        region: Any = self.region and tuple(part.strip() for part in self.region.split(","))
        if region is not None and (len(region) != 4 or not all(part.isdecimal() for part in region)):
            raise UsageError(f"--region takes X,Y,WIDTH,HEIGHT in whole pixels, not {self.region!r}")
        method = with_options(self.method, p=self.p, sigma=self.sigma)
        region = region and tuple(map(int, region))
        return Settings(
            method, self.local or None, self.mask, region, self.encoding, self.black, self.white, **more
        ).checked()


@Parameter(name="*", group="Running")
@dataclass(frozen=True)
class Running:
    jobs: Annotated[int | None, Parameter(alias="-j")] = None
    """How many files to work on at once. By default, one a core."""
    cluster: str | None = None
    """The address of a Dask scheduler whose workers see the same files."""

    def reachable(self, path: Path) -> Path:
        """The path as the workers must be told it."""
        return path.absolute() if self.cluster else path


def with_options(name: str, **options: object) -> str:
    """`name` with the options that are set added in the `name:key=value` syntax."""
    from uncast.core import spec

    base, earlier = spec.split(name)
    merged = {**earlier, **{key: value for key, value in options.items() if value is not None}}
    return f"{base}:{','.join(f'{key}={value}' for key, value in merged.items())}" if merged else base
