"""Stars, names, tags and notes, and copying them as Markdown."""
