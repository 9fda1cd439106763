"""Where a format's files are found. The import dialog lists this, and the companion looks there and nowhere else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

CONFIG = "<config>"
# What CONFIG stands for on each system, and the variable that moves it.
_CONFIG_FOLDERS = {
    "darwin": ("~/Library/Application Support", ""),
    "win32": ("~/AppData/Roaming", "APPDATA"),
    "linux": ("~/.config", "XDG_CONFIG_HOME"),
}


@dataclass(frozen=True)
class Home:
    """A folder in which an agent keeps its traces, such as `Home("~/.codex/sessions", {"CODEX_HOME": "~/.codex"})`."""

    # Begins with `~`, or with `<config>`: the system's folder for settings. A `*` stands for any one folder's name.
    folder: str
    # Each variable, with the beginning of `folder` that its value replaces. The first that is set wins.
    moved_by: Mapping[str, str] = field(default_factory=dict)
    agent: str = ""  # who writes there, if not the agent that the format is named after

    def on(self, system: str, variables: Mapping[str, str]) -> str:
        """The folder on a system named as by `sys.platform`. It may still begin with `~`, and hold a `*`."""
        config, config_variable = _CONFIG_FOLDERS.get(system, _CONFIG_FOLDERS["linux"])
        for variable, beginning in [*self.moved_by.items(), (config_variable, CONFIG)]:
            if variables.get(variable) and self.folder.startswith(beginning):
                return variables[variable] + self.folder.removeprefix(beginning)
        return self.folder.replace(CONFIG, config)


@dataclass(frozen=True)
class Location:
    """Where a format's files lie.

    Patterns match the end of a path, name by name: `tool-results/*.txt` is at any depth, and `*` holds no slash.

    The companion hands out every file that they match. Keep them too narrow for the credentials that lie nearby.
    """

    homes: tuple[Home, ...] = ()  # for each agent, the usual one first
    traces: tuple[str, ...] = ()  # patterns of the traces in those homes
    side_files: tuple[str, ...] = ()  # patterns of what the reader asks `Source.sibling` for, in a home or not
    hint: str = ""  # for a format with no home: what to import

    def holds_trace(self, path: str) -> bool:
        return any(map(PurePosixPath(path).match, self.traces))

    def whole_of(self, path: str) -> str:
        """What must be given to read a trace: itself, or a folder over it if its side files lie in other branches."""
        for pattern in filter(PurePosixPath(path).match, self.traces):
            top, *below = pattern.split("/")
            sides = [side.split("/") for side in self.side_files]
            if len(below) > 1 and any(side[0] == top and side[1] != below[0] for side in sides):
                return path.rsplit("/", len(below))[0]
        return path

    def holds_side_file(self, path: str) -> bool:
        return any(map(PurePosixPath(path).match, self.side_files))
