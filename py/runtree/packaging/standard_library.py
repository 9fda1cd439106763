"""Which of Python's own modules go into the snapshot, which are shipped as source, and which are left out."""

from collections.abc import Iterable

from runtree.packaging.files import Files, module_name, within

# fmt: off
PRELOADED = (
    # Imported only on first use, which would compile them while the user waits.
    "_strptime", "encodings.ascii", "encodings.cp437", "encodings.idna", "encodings.latin_1", "encodings.utf_8_sig",
    "encodings.utf_16", "encodings.utf_16_be", "encodings.utf_16_le", "encodings.utf_32", "encodings.unicode_escape",
    # Our modules import these anyway. Named here, they are in the cached layer, and a rebuild is quicker.
    "base64", "compression.zstd", "csv", "dataclasses", "datetime", "email.utils", "gzip", "hashlib", "html",
    "json", "random", "shlex", "traceback", "urllib.parse", "zipfile",
)

# Tools for terminals, servers and developers. They would cost a megabyte of the zip.
LEFT_OUT = (
    "_pydatetime", "_pyio", "_pyrepl", "argparse", "bdb", "cProfile", "cmd", "compileall", "configparser", "ctypes",
    "doctest", "ftplib", "http.cookiejar", "http.server", "imaplib", "mailbox", "modulefinder", "multiprocessing",
    "optparse", "pdb", "pickletools", "plistlib", "poplib", "profile", "pstats", "pyclbr", "pydoc", "smtplib",
    "socketserver", "trace", "unittest", "wave", "wsgiref", "xml", "xmlrpc",
)
# fmt: on


def remainder(library: Files, loaded: Iterable[str]) -> Files:
    """The part of the standard library that a restored interpreter may still want to import."""
    in_memory = set(loaded)
    return {
        path: data
        for path, data in library.items()
        if module_name(path) not in in_memory and not within(path, LEFT_OUT)
    }
