"""Everything that the extension takes from elsewhere, each with the SHA-256 of the file that the registry serves."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pin:
    name: str
    version: str
    sha256: str


PYSCRIPT = Pin("@pyscript/core", "0.7.31", "b2ca1a0c0956aebd990a7c8524cca1eb061444a8319a7264d2f31ef30bea276a")
# Memory snapshots are a private feature of Pyodide: run the browser tests before moving this version.
PYODIDE = Pin("pyodide", "314.0.8", "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb")
IDIOMORPH = Pin("idiomorph", "0.8.0", "c2b48584153f0167b5c98cb815576338ccd82a97378e53fbf29d139dfd67207e")
# Only its patterns are taken; see packaging/token_table.py.
SECRETLINT = Pin(
    "@secretlint/secretlint-rule-preset-recommend",
    "13.0.6",
    "20912c1703f38365f00744ae83ad202b59d20e6e85222c5cfd3fa367fbd6f5c0",
)
# For tests only.
AXE = Pin("axe-core", "4.14.1", "e6b0ce02b84d892e2e33e403485e7f3d6c29e2be6df65daf44d89ba564139745")
PRETTIER = Pin("prettier", "3.10.3", "ffa3b7561988ecf005bf73684c2a04364470f11c8c12834224bc8915d797467c")
ADDONS_LINTER_VERSION = "10.16.0"

# Python libraries. Pin the pure wheel. Where there is none, pin the one for CPython 3.11 on manylinux x86-64: its
# native code is left out, so the library must work without it. Dependencies are not followed; list them too.

# In the memory snapshot, and so paid for at every start.
SNAPSHOT_LIBRARIES = (
    Pin("jinja2", "3.1.6", "85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67"),
    Pin("markdown-it-py", "4.4.0", "54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad"),
    Pin("markupsafe", "3.0.4", "6da83a088f8ef93b2d483a8232a4dbf4d69d3d8496b568a03c56becac43e1808"),
    Pin("mdurl", "0.1.2", "84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8"),
    Pin("rapidfuzz", "4.0.1", "4a9ee4455ff40905c0ce3acbc736aaf71eb34df4c24cda5461ce796ede90a0f3"),
)

# In libraries.zip: importable in the worker after `await host.loadLibraries()`.
ON_DEMAND_LIBRARIES = (
    Pin("opentelemetry-proto", "1.46.2", "541730434c7e286b36add8f6cb9ec999e5ba9d005486e2542d5abe6cab540872"),
    Pin("protobuf", "7.37.1", "4bd055200f6efc2ce1a7bdfc73c9849092b2c12b3a3f6be4d39cc1d1c4a7331d"),
)

# In native.zip, for the worker. Pin the wheel for the platform of the pinned Pyodide.
MSGSPEC = Pin("msgspec", "0.23.0", "1836f50ad87e7c56600b648a1b75c3bbcce62835cb1f489435fc5fee8d068831")
PYODIDE_PYTHON, PYODIDE_PLATFORM = "3.14", "pyemscripten_2026_0_wasm32"

# Our modules and packages that import an on-demand library at module level. They go into libraries.zip with it.
ON_DEMAND_MODULES = ("runtree.formats.otlp.messages",)

# Our modules and packages that the extension leaves out.
TERMINAL_MODULES = (
    "runtree.api",
    "runtree.cli",
    "runtree.companion",
    "runtree.packaging",
    "runtree.store.sqlite",
    "runtree.store.store_file",
)
