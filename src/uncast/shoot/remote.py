"""Files and folders behind an fsspec URL. They are worked on as temporary local copies."""

import posixpath
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from uncast.errors import UncastError, UsageError, cause, needs_extra
from uncast.io import atomic
from uncast.shoot import urls
from uncast.shoot.local import standing_for

_OBJECT_STORES = ("s3", "s3a", "gs", "gcs", "abfs", "az")
"""Their uploads appear whole or not at all, and they have no rename."""
_WEB = ("http", "https")
_CHANGE_MARKS = (
    "ETag",
    "etag",
    "md5Hash",
    "mtime",
    "LastModified",
    "Last-Modified",
    "last_modified",
    "modify",
    "created",
)
"""What file systems call the thing that changes when a file does, best first."""


@dataclass(frozen=True)
class Remote:
    address: str = field(repr=False)
    """The URL with any credentials. Only `str` is fit to show or record."""

    def __str__(self) -> str:
        return urls.redacted(self.address)

    def __truediv__(self, name: str) -> Self:
        return type(self)(f"{self.address.rstrip('/')}/{Path(name).as_posix()}")

    def sibling(self, name: str) -> Self:
        return type(self)(f"{self.address.rpartition('/')[0]}/{name}")

    @property
    def name(self) -> str:
        return posixpath.basename(self.canonical())

    @property
    def scheme(self) -> str:
        return self.address.partition("://")[0].lower()

    def canonical(self) -> str:
        return str(self).rstrip("/")

    @contextmanager
    def _system(self) -> Iterator[tuple[Any, str]]:
        """The file system and the path in it. No error leaves the block with a secret, even as its cause."""
        with needs_extra("remote"):
            import fsspec
        if "://" not in self.address or "::" in self.canonical().partition("[")[0]:
            raise UsageError(f"{self}: a URL has the form scheme://bucket-or-host/path")
        if self.scheme not in fsspec.available_protocols():
            raise UsageError(f"{self}: {self.scheme}:// is not a kind of URL that fsspec knows")
        if not self.canonical().partition("://")[2]:
            raise UsageError(f"{self}: the URL names no bucket, host or path")
        url, options = self._url_and_options()
        try:
            yield fsspec.url_to_fs(url, use_listings_cache=False, **options)
        except FileNotFoundError:
            raise UncastError(f"{self}: no such file, folder or bucket") from None
        except Exception as error:
            raise UncastError(f"{self}: {urls.without_secrets_of(self.address, cause(error))}") from None

    def _url_and_options(self) -> tuple[str, dict[str, str]]:
        url, credentials = urls.without_credentials(self.address)
        if credentials and self.scheme in ("s3", "s3a"):  # s3fs would take them for the bucket's name.
            key, _, secret = credentials.partition(":")
            return url, {"key": unquote(key), "secret": unquote(secret)}
        return self.address, {}

    def _details(self) -> dict[str, Any]:
        with self._system() as (system, path), suppress(FileNotFoundError):
            return system.info(path)
        return {}

    def identity(self) -> object:
        with self._system() as (system, _):  # A file system may go by several schemes.
            return type(system), posixpath.normpath(self.canonical().partition("://")[2])

    def version(self) -> tuple[int, object] | None:
        details = self._details()
        if not details:
            return None
        mark = next((details[name] for name in _CHANGE_MARKS if name in details), None)
        return details["size"], str(mark)

    stamp = version

    def is_folder(self) -> bool:
        return self._details().get("type") == "directory"

    def entries(self) -> list[tuple[bool, str]]:
        with self._system() as (system, path):
            listing = {entry["name"].rstrip("/"): entry for entry in system.ls(path, detail=True)}
        listing.pop(path.rstrip("/"), None)  # The empty object with which a console marks a folder.
        return [(entry["type"] == "directory", posixpath.basename(name)) for name, entry in listing.items()]

    @contextmanager
    def trial(self) -> Iterator[Path]:
        with (
            tempfile.TemporaryDirectory(prefix="uncast-") as folder,
            standing_for(self, Path(folder, self.name)) as copy,
        ):
            yield copy

    @contextmanager
    def fetched(self) -> Iterator[Path]:
        with self.trial() as copy:
            with self._system() as (system, path):
                system.get_file(path, str(copy))
            yield copy

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """A local file that takes this one's place, whole or not at all, if the block ends well."""
        if self.scheme in _WEB:
            raise UsageError(f"{self}: a web address can be read, but not written")
        with self.trial() as copy:
            yield copy
            with self._system() as (system, path):
                if self.scheme in _OBJECT_STORES:
                    system.put_file(str(copy), path)
                else:
                    _put_and_rename(system, copy, path)


def _put_and_rename(system: Any, copy: Path, path: str) -> None:
    folder = posixpath.dirname(path)
    partial = posixpath.join(folder, atomic.partial_path(copy).name)
    system.makedirs(folder, exist_ok=True)
    try:
        system.put_file(str(copy), partial)
        system.mv(partial, path)
    except BaseException:
        with suppress(Exception):
            system.rm_file(partial)
        raise
