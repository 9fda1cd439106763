"""Takes the addresses of remote code out of what is bundled.

Pyodide and PyScript name hosts from which they could fetch an interpreter or a package. Runtree never lets them, and
its policy forbids it, but the stores refuse an extension that so much as holds such an address.
"""

import re

from runtree.packaging.files import Files

HOSTS = ("cdn.jsdelivr.net", "micropython.org/pi", "packages.pyscript.net", "raw.githubusercontent.com")

_ADDRESS = re.compile(f"https://(?:{'|'.join(map(re.escape, HOSTS))})".encode())


def without_remote_code(files: Files) -> Files:
    """The files, with each address of remote code turned into a path inside the extension at which there is nothing."""
    return {
        name: _ADDRESS.sub(b"/not-bundled", data) if name.endswith((".js", ".mjs", ".py")) else data
        for name, data in files.items()
    }
