"""The `runtree` command, and the building and launching of the extension."""
