"""Where to find each agent's files, for the empty tab and the import dialog."""

from typing import NamedTuple

from runtree.formats import FORMATS


class AgentFolder(NamedTuple):
    agent: str
    folder: str = ""
    hint: str = ""


def whereabouts(system: str) -> list[AgentFolder]:
    """Each agent's usual folder on this system, and then the formats that have none."""
    folders: dict[str, str] = {}
    for known in FORMATS.values():
        for home in known.location.homes:
            folders.setdefault(home.agent or known.label, _as_typed(home.on(system, {}), system))
    hinted = [AgentFolder(known.label, hint=known.location.hint) for known in FORMATS.values() if known.location.hint]
    return [*(AgentFolder(agent, folder) for agent, folder in folders.items()), *hinted]


def system_of(user_agent: str) -> str:
    """The browser's system, named as by `sys.platform`."""
    if "Windows" in user_agent:
        return "win32"
    return "darwin" if "Macintosh" in user_agent else "linux"


def _as_typed(folder: str, system: str) -> str:
    return folder.replace("~", "%USERPROFILE%", 1).replace("/", "\\") if system == "win32" else folder
