"""Variants of stored runs: `gathering` finds the runs, `reading` their paths, and `queries` and `offers` answer."""
