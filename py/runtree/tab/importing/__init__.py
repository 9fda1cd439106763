"""Bringing files in: choosing or dropping them, and the report."""
