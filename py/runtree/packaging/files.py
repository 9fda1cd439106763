"""A build handles sets of files in memory: a path with forward slashes, and its content."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

Files = dict[str, bytes]


def read_folder(folder: Path) -> Files:
    """Everything under the folder, in name order, but for hidden files and bytecode."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {
        name: path.read_bytes()
        for name, path in sorted(paths.items())
        if not path.match(".*") and path.suffix != ".pyc"
    }


def write_folder(folder: Path, files: Files) -> None:
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def mirror(folder: Path, files: Files) -> None:
    """Makes the folder hold just these files. Those that are already right stay untouched under a running browser."""
    present = read_folder(folder)
    for name in present.keys() - files.keys():
        (folder / name).unlink()
    write_folder(folder, {name: data for name, data in files.items() if present.get(name) != data})


def under(prefix: str, files: Files) -> Files:
    return {f"{prefix}/{name}": data for name, data in files.items()}


def zipped(files: Files) -> bytes:
    """A zip of the files. Order, dates and modes are fixed, so the same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unzipped(path: Path) -> Files:
    with zipfile.ZipFile(path) as archive:
        return {entry.filename: archive.read(entry) for entry in archive.infolist() if not entry.is_dir()}


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def within(path: str, modules: Iterable[str]) -> bool:
    """Whether the file is one of these modules, or lies in one of these packages."""
    return f"{module_name(path)}.".startswith(tuple(f"{module}." for module in modules))
