"""The built extension that a wheel carries, so that an installed package needs neither Node.js nor the network."""

from pathlib import Path

from runtree.packaging import BROWSERS, CHECKOUT, Browser
from runtree.packaging.build import build, store_zip
from runtree.packaging.files import mirror, unzipped

_BUILT = Path(__file__).with_name("built")


def wheel_contents(checkout: Path) -> dict[str, str]:
    """Built files and their places in the wheel. The browsers differ only in the manifest, so one zip serves both."""
    files = {checkout / "dist" / browser / "manifest.json": f"manifest.{browser}.json" for browser in BROWSERS}
    files[store_zip(checkout, "chrome")] = "extension.zip"
    return {str(source): f"runtree/packaging/built/{name}" for source, name in files.items()}


def extension_folder(browser: Browser, data: Path) -> Path:
    """An up-to-date folder for the browser to load: built in a checkout, and otherwise unpacked under `data`."""
    if not _BUILT.is_dir():
        build(CHECKOUT)
        return CHECKOUT / "dist" / browser
    files = unzipped(_BUILT / "extension.zip")
    folder = data / f"{browser}-extension"
    mirror(folder, files | {"manifest.json": (_BUILT / f"manifest.{browser}.json").read_bytes()})
    return folder
