"""The repository in which a run worked, from its record alone. Worktrees and subfolders belong to it."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from runtree.model import Run

# Stands before the name of a repository whose worktree lies elsewhere, so that its own folder is not known.
ANYWHERE = "*/"

_HOME = re.compile(r"(?:[A-Za-z]:|/mnt/[a-z])?/(?:home|Users)/[^/]+|/root|~|(?:[A-Za-z]:)?(?:/(?:home|Users|tmp))?")
_BESIDE = re.compile(r"(.+)[-._]worktrees")
_GENERATED = re.compile(r"[0-9a-f]{4,}")


def repository_of(run: Run) -> str:
    """The folder of a run's repository. A project that is a site or a service stays as it is."""
    return _repository(run.project[:300], run.repository, run.path.rpartition("/")[0])


def is_same_repository(chosen: str, repository: str) -> bool:
    return repository in (chosen, ANYWHERE + short_name(chosen))


def merged(repositories: Iterable[str]) -> dict[str, str]:
    """Map each repository to the one that it counts as.

    A worktree that lies elsewhere joins the one folder that has its name.
    """
    known = set(repositories)
    folders = [each for each in known if not each.startswith(ANYWHERE)]
    namesakes = Counter(map(short_name, folders))
    homes = {ANYWHERE + short_name(folder): folder for folder in folders if namesakes[short_name(folder)] == 1}
    return {each: homes.get(each, each) for each in known}


def labels(repositories: Iterable[str]) -> dict[str, str]:
    """A short label for each repository: its last name, with as many folders before it as tell it from the others."""
    found: dict[str, str] = {}
    left, depth = set(repositories), 1
    while left:
        tails = {each: "/".join(each.split("/")[-depth:]) or each for each in left}
        uses = Counter(tails.values())
        found |= {each: tail for each, tail in tails.items() if uses[tail] == 1}
        left, depth = left - found.keys(), depth + 1
    return found


def short_name(repository: str) -> str:
    return repository.rpartition("/")[2] or repository


@lru_cache(maxsize=4096)
def _repository(project: str, recorded_name: str, file_folder: str) -> str:
    parts = (project.replace("\\", "/").rstrip("/") or project).split("/")
    file_folders = set(map(_spelling, file_folder.split("/")))
    for depth, name in enumerate(parts[:-1], 1):
        folder, below = "/".join(parts[:depth]), parts[depth:]
        if _HOME.fullmatch(folder):
            if below[0].startswith(".") and below[1:2] == ["worktrees"] and below[2:]:
                return ANYWHERE + (recorded_name or _name_among(below[2:]))
        elif beside := _BESIDE.fullmatch(folder):
            return beside[1].rstrip("/")
        elif _is_top(name, below[0], recorded_name) or (depth > 2 and _spelling(folder) in file_folders):
            return folder
    if len(parts) > 1 and recorded_name and recorded_name.casefold() != parts[-1].casefold():
        return ANYWHERE + recorded_name
    return "/".join(parts)


def _is_top(name: str, next_name: str, recorded_name: str) -> bool:
    """Whether a folder is the top of a repository.

    Tools keep worktrees and builds in hidden folders at the top of a repository.
    """
    return next_name.startswith(".") or (bool(name) and name.casefold() == recorded_name.casefold())


def _name_among(folders: list[str]) -> str:
    """The repository's name in a tool's own store of worktrees, where a generated id comes before it or after it."""
    return folders[1] if folders[1:] and _GENERATED.fullmatch(folders[0]) else folders[0]


def _spelling(folder: str) -> str:
    """A folder spelt with dashes, as some agents name the place in which they file its sessions."""
    return re.sub(r"[^A-Za-z0-9]", "-", folder).strip("-")
