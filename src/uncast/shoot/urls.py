"""Tell URLs from paths, and keep their secrets out of sight."""

import re

_SCHEME = re.compile(r"(\w+::)*[a-zA-Z][a-zA-Z0-9+.-]+:/")
"""A mistyped URL counts too, so that it is refused and does not become a folder's name. A drive has one letter."""
# `pathlib` turns :// into :/, and a password may hold a slash or an at sign. A port is not a password.
_CREDENTIALS = re.compile(
    r"""(?P<scheme>\b[a-zA-Z][a-zA-Z0-9+.-]{1,20}:/{1,2}+)
        (?P<credentials>(?:[^/:@\s]*:(?!\d+/)[^@\s]*@)?(?:[^/\s]*@)?)""",
    re.VERBOSE,
)
_QUERY = re.compile(r"(?P<address>\bhttps?:/[^\s?]*)\?(?P<query>[^\s'\"]*)", re.IGNORECASE)
_SHORTEST_SECRET = 4


def is_url(name: object) -> bool:
    return isinstance(name, str) and bool(_SCHEME.match(name))


def without_credentials(url: str) -> tuple[str, str]:
    """The URL without its `user:password@`, and that part without the at sign."""
    found = _CREDENTIALS.match(url)
    if not found:
        return url, ""
    return found["scheme"] + url[found.end() :], found["credentials"].removesuffix("@")


def redacted(text: str) -> str:
    """`text` with each URL's user and password taken out, and the query that signs a web address."""
    if ":/" not in text:
        return text
    return _QUERY.sub(r"\g<address>", _CREDENTIALS.sub(r"\g<scheme>", text))


def without_secrets_of(url: str, text: str) -> str:
    """A library's message about `url`, which may quote the secrets on their own."""
    secrets = without_credentials(url)[1].split(":", 1)
    if signed := _QUERY.match(url):
        secrets.append(signed["query"])
    text = redacted(text.replace(url, redacted(url)))
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text
