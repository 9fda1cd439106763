"""Makes the memory snapshot that page and worker start from: an interpreter that has already imported everything.

It is made in two layers. The libraries change rarely and are cached; our own modules are imported on top of them.
A snapshot holds memory and no files, so templates and data must be read before it is taken.
"""

import json
import tempfile
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path

from runtree.cli.extension import pins
from runtree.cli.extension.cache import cached, fingerprint
from runtree.cli.extension.downloads import node_tool, npm_package, run, wheel
from runtree.cli.extension.files import Files, write_folder

_DRIVER = Path(__file__).with_name("snapshot.mjs")

# Standard modules that are imported only on first use, which would compile them while the user waits, and those
# that our modules use, which are listed only to keep them in the cached layer.
_STANDARD_MODULES = [
    "_strptime",
    "encodings.ascii",
    "encodings.cp437",
    "encodings.idna",
    "encodings.latin_1",
    "encodings.punycode",
    "encodings.utf_8_sig",
    "encodings.utf_16",
    "encodings.utf_16_be",
    "encodings.utf_16_le",
    "encodings.utf_32",
    "encodings.unicode_escape",
    "base64",
    "compression.zstd",
    "csv",
    "dataclasses",
    "datetime",
    "decimal",
    "difflib",
    "gzip",
    "hashlib",
    "html",
    "importlib.resources",
    "json",
    "random",
    "shlex",
    "traceback",
    "urllib.parse",
    "zipfile",
]

_START = "import gc, importlib, sys\nsys.dont_write_bytecode = True\nimportlib.invalidate_caches()"

# Frozen objects are left out of every later collection, which would otherwise walk all of them.
_FINISH = """
sys.modules["runtree.views.rendering"].preload()
gc.collect()
gc.freeze()
"""


def make_snapshot(sources: Files) -> bytes:
    libraries = {name: data for pin in pins.SNAPSHOT_LIBRARIES for name, data in wheel(pin).items()}
    script = _importing([*_STANDARD_MODULES, *modules(libraries)])
    key = fingerprint([repr((pins.PYODIDE, pins.SNAPSHOT_LIBRARIES)).encode(), script.encode(), _DRIVER.read_bytes()])
    base = cached(f"snapshot-{key}", lambda folder: _take(folder, libraries, script))
    with tempfile.TemporaryDirectory() as scratch:
        return _take(Path(scratch), sources, _importing(modules(sources)) + _FINISH, base / "snapshot.bin")


def modules(files: Files) -> list[str]:
    """The importable modules among the files, leaving out libraries' command lines, packaging hooks and native glue."""
    left_out = {"cli", "__main__", "__pyinstaller", "process_cpp"}
    paths = [name.removesuffix(".py").removesuffix("/__init__") for name in files if name.endswith(".py")]
    return [path.replace("/", ".") for path in paths if not left_out & set(path.split("/"))]


def _importing(names: Iterable[str]) -> str:
    return "\n".join([_START, *(f"importlib.import_module({name!r})" for name in names)])


def _take(folder: Path, site: Files, script: str, *base: Path) -> bytes:
    encoded = json.dumps({name: b64encode(data).decode() for name, data in site.items()})
    write_folder(folder, {"site.json": encoded.encode(), "script.py": script.encode()})
    run(node_tool("node"), _DRIVER, npm_package(pins.PYODIDE), *base, cwd=folder)
    return (folder / "snapshot.bin").read_bytes()
