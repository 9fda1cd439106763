"""Runtree: what an AI agent did, run by run."""

__version__ = "0.1.0"
