"""What PyScript runs. The module is already in memory, from the snapshot."""

from pyscript import window

from runtree.tab.main import start

await start(window)  # noqa: F704 (PyScript allows await at the top level)
