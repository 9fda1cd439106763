"""The native code that the worker loads after the snapshot is restored: msgspec's JSON."""

from runtree.packaging import pins
from runtree.packaging.downloads import webassembly_wheel
from runtree.packaging.files import Files


def native_library() -> Files:
    """The files of msgspec, without its other formats and schemas, which every worker would compile at start."""
    files = webassembly_wheel(pins.MSGSPEC)
    kept = {name: data for name, data in files.items() if name.startswith(("msgspec/_core.", "msgspec/_utils."))}
    without_schemas = files["msgspec/json.py"].partition(b"from ._json_schema")[0]
    return kept | {"msgspec/__init__.py": b"", "msgspec/json.py": without_schemas}
