"""The errors that uncast raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class UncastError(ValueError):
    """Input that uncast cannot use. The message is one line, fit to show to a user."""


class UsageError(UncastError):
    """A wrong call: an unknown name, a value out of range, or options that exclude each other."""


def cause(error: BaseException) -> str:
    """Why something failed, on one line."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())


@contextmanager
def naming(subject: object, problem: str = "") -> Iterator[None]:
    """Raise any failure in the block as an `UncastError` that starts with `subject`.

    Decoders raise almost any type on a damaged file. `problem` introduces the words of such a foreign error.
    """
    try:
        yield
    except UncastError as error:
        if str(error).startswith(f"{subject}"):
            raise
        raise type(error)(f"{subject}: {error}") from error
    except Exception as error:
        from_system = isinstance(error, OSError) and error.errno is not None
        text = f"{problem} ({cause(error)})" if problem and not from_system else cause(error)
        raise UncastError(f"{subject}: {text}") from error


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UncastError(
            f"this needs the {extra} extra ({error.name} is missing): in uncast's folder, run pip install '.[{extra}]'"
        ) from error
