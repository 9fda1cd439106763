"""Lists the public names of the released modules, with their parameters.

`python -m tests.released_names` writes the fixture again, from the released commit.
"""

import importlib
import inspect
import pkgutil
import re
from enum import Enum
from pathlib import Path

FIXTURE = Path(__file__).parent / "fixtures" / "released-names.txt"
_RELEASED = re.compile(
    r"""runtree\.(
        (model|analysis|store)(\..*)?
        | formats(\.\w+)?
        | views\.export\.(targets|markdown|page|tables)
        | cli\.(main|inputs|open|tree|stats|compare|export|send)
    )""",
    re.VERBOSE,
)
_PREFIXES = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def parameters(value):
    """Its parameters in order, as in "a b= * c=", where "=" marks a default. None for what has no signature."""
    if not callable(value) or isinstance(value, type(Enum)):
        return None
    try:
        signature = inspect.signature(value)
    except ValueError:  # an exception with no constructor of its own
        return None
    words = []
    for each in signature.parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        words.append(_PREFIXES.get(each.kind, "") + each.name + "=" * (each.default is not each.empty))
    return words


def lines():
    """A line for each name of the `runtree` that is importable, such as "runtree.model:Run(source identity id=)"."""
    for found in pkgutil.walk_packages(importlib.import_module("runtree").__path__, "runtree."):
        if _RELEASED.fullmatch(found.name):
            for name, value in _public(importlib.import_module(found.name), found):
                words = parameters(value)
                listed = "" if words is None else f"({' '.join(words)})"
                yield f"{found.name.removeprefix('runtree.')}:{name}{listed}"


def _public(module, found):
    if found.ispkg and found.name.startswith("runtree.formats."):
        yield from [("FORMAT", module.FORMAT)] if hasattr(module, "FORMAT") else []
        return
    for name, value in vars(module).items():
        is_own = callable(value) and getattr(value, "__module__", None) == module.__name__
        if name in getattr(module, "__all__", ()) or (is_own and not name.startswith("_")):
            yield name, value
            if is_own and inspect.isclass(value):
                members = (member for member in vars(value) if not member.startswith("_"))
                fields = {*getattr(value, "_fields", ()), *getattr(value, "__dataclass_fields__", ())}
                yield from ((f"{name}.{each}", getattr(value, each)) for each in members if each not in fields)


if __name__ == "__main__":
    from tests import released

    script = "import runpy, sys; print(*runpy.run_path(sys.argv[1])['lines'](), sep='\\n')"
    FIXTURE.write_bytes(released.run(script, Path(__file__).resolve()))
