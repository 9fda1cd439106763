"""Runs inside the snapshot, not in the terminal: keeps a package compiled, to be imported after the restore.

PyScript's own modules cannot be imported beforehand, because they take hold of the page as they load.
"""

import sys
import sysconfig
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType


class Precompiled:
    """A finder and loader for the modules of one flat package."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._code = {
            f"{package}.{path.stem}".removesuffix(".__init__"): compile(path.read_bytes(), str(path), "exec")
            for path in sorted(Path(sysconfig.get_path("purelib"), package).glob("*.py"))
        }

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._code:
            return None
        return ModuleSpec(name, self, is_package=name == self._package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual kind of module will do."""

    def exec_module(self, module: ModuleType) -> None:
        exec(self._code.pop(module.__name__), vars(module))


sys.meta_path.insert(0, Precompiled("pyscript"))
