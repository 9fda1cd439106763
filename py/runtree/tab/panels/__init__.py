"""The views of the detail pane. Each is one class, and one line in tab/detail.py."""
