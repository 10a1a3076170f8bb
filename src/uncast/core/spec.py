"""The `name:key=value,key=value` syntax that methods, recipes and datasets share."""

import dataclasses
import difflib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from uncast.errors import UsageError


def split(spec: str | Path) -> tuple[str, dict[str, str]]:
    """The name and the options. A path that exists is a name, whatever it contains."""
    match = re.fullmatch(r"(.+?):([\w-]+=.*)", str(spec))
    if not match or Path(spec).exists():
        return str(spec), {}
    pairs = (item.partition("=") for item in re.split(r",\s*(?=[\w-]+=)", match[2]))
    return match[1], {key.replace("-", "_"): value for key, _, value in pairs}


def joined(spec: object, options: Mapping[str, Any]) -> str:
    """The inverse of `split`: `spec` with `options` added to its own."""
    if not isinstance(spec, str | Path):
        raise UsageError(f"this method has no parameter {next(iter(options))}")
    name, earlier = split(spec)
    return f"{name}:" + ",".join(f"{key}={value}" for key, value in {**earlier, **options}.items())


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a name that is not among `known`."""
    known = list(known)
    close = difflib.get_close_matches(name, known, 1)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}" if known else "there are none"
    return UsageError(f"unknown {kind} {name!r}; {hint}")


def configured[T](base: T, options: Mapping[str, Any]) -> T:
    """A copy of the dataclass `base` with `options` set, each read as the type of the value that it replaces."""
    assert dataclasses.is_dataclass(base) and not isinstance(base, type)
    names = [field.name for field in dataclasses.fields(base)]
    values = {}
    for key, value in options.items():
        if key not in names:
            raise unknown("option", key, names)
        kind = type(getattr(base, key))
        try:
            values[key] = {"true": True, "false": False}[str(value).lower()] if kind is bool else kind(str(value))
        except ValueError, KeyError:
            wanted = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
            raise UsageError(f"{key} must be {wanted}, not {value!r}") from None
    return dataclasses.replace(base, **values)
