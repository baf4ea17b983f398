"""Removes secrets and directories from data sources, for messages and reports."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote

# This form holds HTTP headers and cookies beside a percent-encoded URL.
_VSICURL_OPTIONS = re.compile(r"""/vsicurl\?(?:[^\n|"}]*?&)?url=([^\s&|"}]*)(?:&[^\n|"}]*)?""")
_SECRETS = re.compile(
    r"""
    \|credential:[^|\n]*
    | (?<![\w-])(?<!\|layername=)
      (?:[\w-]*(?:password|passwd|pwd|token|secret|(?:api|access)[_-]?key)|authcfg)=
      (?:'(?:\\.|[^'\\])*' | "[^"]*" | \{[^}]*\} | [^\s&;|]*)
    | (?<=://)[^/\s]+@
    | (?P<driver>\b(?:OCI|ODBC|GEORASTER):)[^\s@]*@
    | (?P<url>\b(?:https?|ftps?)(?:://|%3A)[^\s?@]*)\?[^\s|"}]*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_OPTION_SEPARATOR = re.compile(r"(?=\|\w+[=:])")
_PATH_OPTION = re.compile(r"^(\|option:\w+=)(?:[A-Za-z]:)?(?=[/\\]).*[/\\]")
# A provider or driver name. One letter would be a Windows drive.
_PREFIX = re.compile(r"(?:\w\w+:(?:\d+:)?(?://)?)*")
_CONNECTION_STRING = re.compile(r"\s*\w+=")
_QUOTED_VALUE = re.compile(r"(\b\w+=')((?:\\.|[^'\\])*)")
_ARCHIVE = re.compile(
    r"(/vsi(?:zip|tar|7z|rar)/)\{?(.*?\.(?:zip|kmz|tar|t?gz|7z|rar))\}?(/.*|$)", re.I
)


def redact_secrets(text: str) -> str:
    """Remove credentials, passwords, tokens and URL queries from a source or a message."""
    text = _VSICURL_OPTIONS.sub(lambda match: f"/vsicurl/{unquote(match[1])}", text)
    while (redacted := _SECRETS.sub(lambda m: m["url"] or m["driver"] or "", text)) != text:
        text = redacted
    return text


def redact_source(source: str) -> str:
    """Return a GDAL or QGIS source without secrets, and with each path cut to its file name."""
    location, *options = _OPTION_SEPARATOR.split(redact_secrets(source))
    return _strip_directories(location) + "".join(_PATH_OPTION.sub(r"\1", o) for o in options)


def derive_layer_name(source: str) -> str:
    """Return the stem of the file name in `source`."""
    location = _OPTION_SEPARATOR.split(redact_secrets(source))[0]
    _, quote, quoted_path = location.partition(':"')
    path = quoted_path.partition('"')[0] if quote else location
    return PurePosixPath(_get_file_name(path)).stem.strip()


def redact_layer_name(name: str, source: str) -> str:
    """Replace a `name` that QGIS cut from a secret or a directory of `source`."""
    is_from_source = unquote(name) in unquote(source)
    is_secret = unquote(name) not in unquote(redact_secrets(source))
    if not name or (is_from_source and (is_secret or _get_file_name(name) != name)):
        return derive_layer_name(source)
    return redact_secrets(name)


def _get_file_name(path: str) -> str:
    """Accept the separators of any platform: a project can come from another one."""
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


def _strip_directories(location: str) -> str:
    path = _PREFIX.sub("", location, count=1)
    prefix = location.removesuffix(path)
    if prefix and _CONNECTION_STRING.match(path):  # ogr:dbname='/data/a.gpkg' table="a"
        return prefix + _QUOTED_VALUE.sub(_strip_quoted_directory, path)
    if prefix and path.startswith('"'):  # NETCDF:"/data/a.nc":/group/variable
        path, _, subdataset = path[1:].partition('"')
        return f'{prefix}"{_get_file_name(path)}"{subdataset}'
    if prefix.endswith("file://"):  # the query holds the options of delimited text
        path, separator, query = path.partition("?")
        return f"{prefix.removesuffix('//')}{_get_file_name(path)}{separator}{query}"
    if prefix.endswith("//"):  # the query of a virtual layer holds further paths
        return _get_file_name(path.partition("?")[0]) or prefix
    if archive := _ARCHIVE.match(path):
        return f"{prefix}{archive[1]}{_get_file_name(archive[2])}{archive[3]}"
    return prefix + _get_file_name(path)


def _strip_quoted_directory(match: re.Match[str]) -> str:
    """Inside the quotes, a backslash before an apostrophe is an escape and no separator."""
    return match[1] + re.sub(r"^.*(?:/|\\(?!'))", "", match[2])
