"""Options that several verbs share. Those of an `Edit` are built from its own declaration."""

from dataclasses import dataclass, field, fields, make_dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from uncast.core import spec
from uncast.core.edit import Edit
from uncast.shoot import options


def _edit_options() -> type:
    """A dataclass with `Edit`'s fields, as they are typed on a command line."""
    declared = []
    for each in fields(Edit):
        kind, alias, text, group = (each.metadata[key] for key in ("typed", "alias", "help", "group"))
        parameter = Parameter(alias=alias, help=text, group=group, show_default=bool(each.default))
        declared.append((each.name, Annotated[kind, parameter], field(default=each.default)))
    return make_dataclass("EditOptions", declared, frozen=True)


def edit_of(given: object) -> Edit:
    return Edit(**vars(given)) if given else Edit()


def _group(title: str) -> Parameter:
    return Parameter(name="*", group=title, show_default=False)


EditOptions: Any = Annotated[_edit_options() | None, Parameter(name="*")]
Together = Annotated[options.Together, _group("Photos together")]
Writing = Annotated[options.Writing, _group("Writing")]
Saving = Annotated[options.Saving, _group("Saving")]
Reviewing = Annotated[options.Reviewing, _group("Reviewing")]


@_group("Running")
@dataclass(frozen=True)
class Running(options.Running):
    jobs: Annotated[int | None, Parameter(alias="-j")] = None
    """How many files to work on at once. By default, one a core."""


def with_options(name: str, **options: object) -> str:
    """`name` with the options that are set added in the `name:key=value` syntax."""
    given = {key: value for key, value in options.items() if value is not None}
    return spec.joined(name, given) if given else name
