"""Makes the memory snapshot that page and worker start from: an interpreter that has already imported everything.

It is made in two layers. The libraries change rarely and are cached; our own modules are imported on top of them.
A snapshot holds memory and no files, so templates and data must be read before it is taken.
"""

import json
import shutil
import struct
import tempfile
from base64 import b64encode
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from runtree.packaging import pins, remote_code, standard_library
from runtree.packaging.cache import cached, fingerprint
from runtree.packaging.downloads import node_tool, npm_package, run, wheel
from runtree.packaging.files import Files, module_name, read_folder, under, unzipped, write_folder, zipped

_DRIVER = Path(__file__).with_name("snapshot.mjs")
_STANDARD_LIBRARY = "python_stdlib.zip"
_BLOCK = 4096

_START = "import gc, importlib, sys\nsys.dont_write_bytecode = True\nimportlib.invalidate_caches()"

# Frozen objects are left out of every later collection, which would otherwise walk all of them.
# Parsing makes many objects and few cycles, so collections are made rarer too.
_FINISH = """
sys.modules["runtree.views.rendering"].preload()
sys.modules["runtree.jobs.messages"].preload()
gc.collect()
gc.freeze()
gc.set_threshold(50_000)
"""


def make_snapshot(sources: Files) -> Files:
    """The snapshot, and the part of the standard library that is not in it. They work only as a pair."""
    base = _library_layer()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(base / _STANDARD_LIBRARY, folder)
        _take(folder, sources, _importing(modules(sources)) + _FINISH, base / "snapshot.bin")
        parts = in_parts((folder / "snapshot.bin").read_bytes(), (folder / "fresh.bin").read_bytes())
    return parts | {_STANDARD_LIBRARY: (base / _STANDARD_LIBRARY).read_bytes()}


def _library_layer() -> Path:
    libraries = {name: data for pin in pins.SNAPSHOT_LIBRARIES for name, data in wheel(pin).items()}
    script = _importing([*standard_library.PRELOADED, *modules(libraries), "precompiled"])
    libraries |= under("pyscript", read_folder(npm_package(pins.PYSCRIPT) / "src" / "stdlib" / "pyscript"))
    libraries["precompiled.py"] = Path(__file__).with_name("precompiled.py").read_bytes()

    def make(folder: Path) -> None:
        whole = shutil.copy(npm_package(pins.PYODIDE) / _STANDARD_LIBRARY, folder)
        loaded = _take(folder, libraries, f"{script}\nprint(*sys.modules)").split()
        (folder / "fresh.bin").unlink()
        remainder = standard_library.remainder(unzipped(Path(whole)), loaded)
        (folder / _STANDARD_LIBRARY).write_bytes(zipped(remote_code.without_remote_code(remainder)))

    recipe = repr((pins.PYODIDE, standard_library.LEFT_OUT, remote_code.HOSTS, script)).encode()
    return cached(f"snapshot-{fingerprint([recipe, _DRIVER.read_bytes(), *libraries.values()])}", make)


def in_parts(snapshot: bytes, fresh_memory: bytes) -> Files:
    """Divides Pyodide's snapshot into the two files that interpreter.js writes over a fresh runtime's memory.

    snapshot.bin is the heap, without its unused end. statics.bin has four 32-bit numbers, Pyodide's header, and the
    static data from the first byte that has changed. The unused stack, which lies between the two, is left out.
    """
    [header_size] = struct.unpack_from("<I", snapshot, 4)
    header, memory = snapshot[:header_size], snapshot[header_size:].rstrip(b"\0")
    data_start = next(at for at in count(0, _BLOCK) if memory[at : at + _BLOCK] != fresh_memory[at : at + _BLOCK])
    stack_start = memory.index(bytes(1 << 20), data_start)
    heap = memory[stack_start:].lstrip(b"\0")
    numbers = struct.pack("<4I", header_size, data_start, len(memory) - len(heap), len(memory))
    return {"snapshot.bin": heap, "statics.bin": numbers + header + memory[data_start:stack_start]}


def modules(files: Files) -> list[str]:
    """The importable modules among the files, leaving out libraries' command lines, packaging hooks and native glue."""
    left_out = {"cli", "__main__", "__pyinstaller", "process_cpp"}
    names = [module_name(path) for path in files if path.endswith(".py")]
    return [name for name in names if left_out.isdisjoint(name.split("."))]


def _importing(names: Iterable[str]) -> str:
    return "\n".join([_START, *(f"importlib.import_module({name!r})" for name in names)])


def _take(folder: Path, site: Files, script: str, *base: Path) -> str:
    """Leaves snapshot.bin in the folder, and returns what the script printed."""
    encoded = json.dumps({name: b64encode(data).decode() for name, data in site.items()})
    write_folder(folder, {"site.json": encoded.encode(), "script.py": script.encode()})
    return run(node_tool("node"), _DRIVER, npm_package(pins.PYODIDE), *base, cwd=folder)
