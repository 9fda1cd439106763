"""Variants: the runs of one task, or of the filter, grouped by the path that they took."""
