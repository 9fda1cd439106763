"""Runtree: what an AI agent did, run by run."""
