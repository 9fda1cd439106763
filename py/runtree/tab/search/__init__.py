"""Searching the store, and finding within a run."""
