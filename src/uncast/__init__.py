"""Remove colour casts: estimate the light in a photo, and divide it out."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from uncast.api import correct as correct
    from uncast.api import estimate as estimate
    from uncast.api import estimate_shared as estimate_shared
    from uncast.core.edit import Edit as Edit
    from uncast.core.illuminant import Illuminant as Illuminant
    from uncast.core.image import Image as Image
    from uncast.core.metrics import angular_error as angular_error
    from uncast.core.preview import Preview as Preview
    from uncast.errors import UncastError as UncastError
    from uncast.estimators.learned import Model as Model
    from uncast.estimators.registry import Estimator as Estimator
    from uncast.io import read as read
    from uncast.io import write as write
    from uncast.io.lights import load_light as load_light
    from uncast.io.lights import save_light as save_light
    from uncast.video.tracking import Tracker as Tracker

__version__ = "0.1.0"

# Names load on first use, so that `uncast --help` does not wait for NumPy.
_MODULES = {
    "api": ("correct", "estimate", "estimate_shared"),
    "errors": ("UncastError",),
    "core.edit": ("Edit",),
    "core.illuminant": ("Illuminant",),
    "core.image": ("Image",),
    "core.metrics": ("angular_error",),
    "core.preview": ("Preview",),
    "estimators.learned": ("Model",),
    "estimators.registry": ("Estimator",),
    "io": ("read", "write"),
    "io.lights": ("load_light", "save_light"),
    "video.tracking": ("Tracker",),
}
__all__ = sorted(name for names in _MODULES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"uncast.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'uncast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
