"""The licences of what the extension bundles. Texts that a package lacks are kept in static/licences."""

from importlib.metadata import distribution
from pathlib import PurePosixPath

from runtree.packaging import SetupError, pins
from runtree.packaging.downloads import npm_package, webassembly_wheel, wheel
from runtree.packaging.files import Files


def licences() -> Files:
    files = {
        f"{_label(pin)}/LICENSE": (npm_package(pin) / "LICENSE").read_bytes()
        for pin in (pins.PYSCRIPT, pins.IDIOMORPH, pins.SECRETLINT)
    }
    wheels = {pin: wheel(pin) for pin in (*pins.SNAPSHOT_LIBRARIES, *pins.ON_DEMAND_LIBRARIES)}
    for pin, held in (wheels | {pins.MSGSPEC: webassembly_wheel(pins.MSGSPEC)}).items():
        texts = {f"{_label(pin)}/{PurePosixPath(path).name}": text for path, text in held.items() if _is_licence(path)}
        if not texts:
            raise SetupError(f"{pin.name} has no licence file in its wheel, so it cannot be bundled.")
        files |= texts
    # The price table is made from this package's data.
    prices = distribution("genai-prices")
    for path in prices.files or []:
        if _is_licence(path.as_posix()):
            files[f"genai-prices-{prices.version}/{path.name}"] = path.read_binary()
    return files


def _is_licence(path: str) -> bool:
    return ".dist-info/" in path and PurePosixPath(path).name.startswith(("LICENSE", "NOTICE", "COPYING"))


def _label(pin: pins.Pin) -> str:
    return f"{pin.name.lstrip('@').replace('/', '-')}-{pin.version}"
