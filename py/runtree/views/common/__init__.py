"""What several features share: figures, names, content blocks, diffs and tables."""
