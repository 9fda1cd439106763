"""Builds the browser extension and opens it. Nothing here runs in the browser's own process."""

from pathlib import Path
from typing import Literal

Browser = Literal["chrome", "firefox"]
BROWSERS: tuple[Browser, ...] = ("chrome", "firefox")

# Meaningful only when the package runs from a checkout, as it does in .venv.
CHECKOUT = Path(__file__).parents[3]


class SetupError(Exception):
    """The extension cannot be built or opened. The message says why, and what to do about it."""
