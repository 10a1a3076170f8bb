"""Where a file is: a path or a URL. Both kinds have the methods that `Local` describes."""

import os
from collections.abc import Callable
from pathlib import Path

from uncast.errors import UsageError, naming
from uncast.io.registry import RAW_SUFFIXES, VIDEO_SUFFIXES
from uncast.shoot import urls
from uncast.shoot.local import Local
from uncast.shoot.remote import Remote

type Place = Local | Remote
PIPE = "-"


def locate(address: str | os.PathLike[str]) -> Place:
    address = os.fspath(address)
    if not urls.is_url(address):
        return Local(address)
    scheme, _, path = address.partition("://")
    # Under a second name, an original could be taken for another file and overwritten.
    return Local(path) if scheme.lower() in ("file", "local") else Remote(address)


def typed(address: str | os.PathLike[str], absolute: bool = False) -> str:
    """A path or URL from a user, tidied. Workers in other folders need it `absolute`."""
    place = locate(address)
    if isinstance(place, Remote):
        return place.address
    return str(place.path.absolute() if absolute else place.path)


def suffix(address: str) -> str:
    """In lower case, as formats are listed."""
    return os.path.splitext(locate(address).name)[1].lower()  # noqa: PTH122


def is_clip(address: str) -> bool:
    return suffix(address) in VIDEO_SUFFIXES


def is_raw(address: str) -> bool:
    return suffix(address) in RAW_SUFFIXES


def check_replaceable(place: Place, is_ours: Callable[[Path], bool], what: str) -> None:
    """Refuse to write `what`, such as "a review", over anything but an earlier one."""
    if place.version() is not None:
        with naming(place), place.fetched() as path:
            if not is_ours(path):
                raise UsageError(f"exists, and is not {what}")
