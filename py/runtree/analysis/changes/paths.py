"""One name for a file, however a call spelled it."""

import posixpath
import re

_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_ROOTED = re.compile(r"/|~(?:/|$)|[A-Za-z]:/")


def full_path(path: str, folder: str) -> str:
    """Resolve a path against a folder, with forward slashes and no `.` or `..`.

    It stays relative if `folder` is not an absolute path, such as a site's name.
    """
    if _WINDOWS.match(folder) or _WINDOWS.match(path):
        path, folder = _from_windows(path), _from_windows(folder)
    return posixpath.normpath(path if is_rooted(path) or not is_rooted(folder) else posixpath.join(folder, path))


def project_folder(project: str) -> str:
    """The project as an absolute path, or empty if it is not a folder."""
    folder = full_path(project, "")
    return folder if is_rooted(folder) else ""


def within(path: str, folder: str) -> str:
    """The path relative to the folder. A path outside it stays as it is."""
    return path.removeprefix(folder.rstrip("/") + "/") if folder else path


def is_rooted(path: str) -> bool:
    return _ROOTED.match(path) is not None


def _from_windows(path: str) -> str:
    path = path.replace("\\", "/")
    return path[0].upper() + path[1:] if _WINDOWS.match(path) else path
