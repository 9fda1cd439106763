"""The files of one import."""

from collections.abc import Callable, Iterable

from runtree.formats.files import File, expand, folders_of


class Selection:
    def __init__(
        self, given: Iterable[File], beside: Iterable[File] = (), on_error: Callable[[str, str], None] = lambda *_: None
    ) -> None:
        """Unpack the given archives, and list the files by path.

        `beside` are known not to have changed. `on_error` is told of each archive that cannot be opened.
        """
        self.given, self.unchanged = expand(given, on_error), list(beside)
        files = {file.path: file for file in (*self.unchanged, *self.given)}
        self.by_path = {folder.path: folder for folder in folders_of(files)} | files
