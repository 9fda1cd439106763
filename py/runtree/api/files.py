"""From paths to files, and an account of those that gave no run."""

from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from runtree.api.errors import NoRunsError
from runtree.formats.files import File
from runtree.model import Report


class Skipped(NamedTuple):
    """A file, or a part of one, that could not be read."""

    path: str
    cause: str
    whole_file: bool = True
    expected: bool = False  # it only lies in a folder that was named, and is no trace

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def files_at(paths: Iterable[Path], on_skip: Callable[[Skipped], None], but: Container[Path] = ()) -> Iterator[File]:
    for path in paths:
        if not path.exists():
            raise NoRunsError(f"{path}: no such file or folder")
        if not (path.is_file() or path.is_dir()):
            raise NoRunsError(f"{path}: not a regular file; save it to one first")
        for each in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if each in but:
                continue
            if each.is_file():
                stat = each.stat()
                yield File(each.as_posix(), stat.st_size, stat.st_mtime * 1000, partial(FileIO, each), local=str(each))
            elif each.is_symlink():
                on_skip(Skipped(str(each), "a link to a folder, or to nothing, was not followed"))


def skipped_in(report: Report, paths: Iterable[Path]) -> list[Skipped]:
    named = {path.as_posix() for path in paths}
    return [
        *(Skipped(problem.path, problem.cause, problem.whole_file) for problem in report.problems),
        *(Skipped(path, "not a trace in any known format", expected=path not in named) for path in report.other_files),
    ]
