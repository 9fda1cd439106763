"""Assembles the extension from a checkout."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from runtree import __version__
from runtree.packaging import BROWSERS, Browser, pins, token_table
from runtree.packaging.cache import fingerprint
from runtree.packaging.downloads import npm_package, wheel
from runtree.packaging.files import Files, mirror, read_folder, under, within, zipped
from runtree.packaging.licences import licences
from runtree.packaging.native import native_library
from runtree.packaging.remote_code import without_remote_code
from runtree.packaging.snapshot import make_snapshot
from runtree.packaging.steady_loop import with_steady_loop

_PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide-lock.json")


def build(checkout: Path) -> None:
    """Brings dist/chrome and dist/firefox up to date."""
    write_price_table(checkout)
    write_token_table(checkout)
    files = (
        _with_one_stylesheet(read_folder(checkout / "static"))
        | under("vendor", without_remote_code(_runtime()))
        | under("licences", licences() | {"Runtree.txt": (checkout / "LICENSE").read_bytes()})
        | _python(checkout)
    )
    for browser in BROWSERS:
        mirror(checkout / "dist" / browser, files | {"manifest.json": _manifest(checkout, browser)})


def pack(checkout: Path) -> None:
    """Zips each built folder for its store."""
    for browser in BROWSERS:
        folder = checkout / "dist" / browser
        target = store_zip(checkout, browser)
        if not _outdated(target, [folder, *folder.rglob("*")]):
            continue
        files = read_folder(folder)
        manifest = json.loads(files["manifest.json"])
        # The key fixes the id of an unpacked extension. The Chrome Web Store assigns its own and refuses ours.
        manifest.pop("key", None)
        target.write_bytes(zipped(files | {"manifest.json": json.dumps(manifest, indent=2).encode()}))


def store_zip(checkout: Path, browser: Browser) -> Path:
    return checkout / "dist" / f"runtree-{browser}-{__version__}.zip"


def write_price_table(checkout: Path) -> None:
    table = checkout / "py" / "runtree" / "analysis" / "prices.json"
    inputs = [checkout / "pyproject.toml", checkout / "py" / "runtree" / "packaging" / "price_table.py"]
    if _outdated(table, inputs):
        from runtree.packaging import price_table  # Slow to import, and its library is installed only for building.

        price_table.write(table)


def write_token_table(checkout: Path) -> None:
    table = checkout / "py" / "runtree" / "analysis" / "masking" / "tokens.json"
    if _outdated(table, [Path(pins.__file__), Path(token_table.__file__)]):
        token_table.write(table)


def _outdated(target: Path, inputs: Iterable[Path]) -> bool:
    return not target.exists() or any(path.stat().st_mtime > target.stat().st_mtime for path in inputs)


def _manifest(checkout: Path, browser: Browser) -> bytes:
    manifest = json.loads((checkout / f"manifest.{browser}.json").read_bytes())
    return json.dumps(manifest | {"version": __version__}, indent=2).encode()


def _with_one_stylesheet(static: Files) -> Files:
    """Joins the files of css/ into tab.css, the common ones first. A new feature's styles so need no registering."""
    sheets = [name for name in static if name.startswith("css/")]
    sheets.sort(key=lambda name: (not name.startswith("css/common/"), name))
    rest = {name: data for name, data in static.items() if name not in sheets}
    return rest | {"tab.css": b"\n".join(static[name] for name in sheets)}


def _runtime() -> Files:
    pyscript = npm_package(pins.PYSCRIPT) / "dist"
    pyodide = npm_package(pins.PYODIDE)
    # PyScript's error plugin is imported even when switched off; the others are not.
    pyscript_files = [*pyscript.glob("core*.js"), *pyscript.glob("error-*.js")]
    return {
        **{f"pyscript/{path.name}": path.read_bytes() for path in pyscript_files},
        **{f"pyodide/{name}": (pyodide / name).read_bytes() for name in _PYODIDE_FILES},
        "pyodide/pyodide.asm.wasm": with_steady_loop((pyodide / "pyodide.asm.wasm").read_bytes()),
        "idiomorph.esm.js": (npm_package(pins.IDIOMORPH) / "dist" / "idiomorph.esm.js").read_bytes(),
    }


def _python(checkout: Path) -> Files:
    """The snapshot and the on-demand libraries, made again only if something that goes into them has changed."""
    package = under("runtree", read_folder(checkout / "py" / "runtree"))
    sources = {name: data for name, data in package.items() if not within(name, pins.TERMINAL_MODULES)}
    recipe = {name: data for name, data in package.items() if name.startswith("runtree/packaging/")}
    key = fingerprint(name.encode() + data for name, data in (sources | recipe).items())
    kept = checkout / "dist" / ".python"
    if not (kept / key).is_dir():
        on_demand = {name: data for name, data in sources.items() if within(name, pins.ON_DEMAND_MODULES)}
        libraries = {name: data for pin in pins.ON_DEMAND_LIBRARIES for name, data in wheel(pin).items()}
        snapshot = make_snapshot({name: data for name, data in sources.items() if name not in on_demand})
        shutil.rmtree(kept, ignore_errors=True)
        mirror(
            kept / key,
            snapshot | {"libraries.zip": zipped(libraries | on_demand), "native.zip": zipped(native_library())},
        )
    return read_folder(kept / key)
