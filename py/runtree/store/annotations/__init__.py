"""Stars, tags, names and notes in the store: `reading` and `writing` them, and `keeping` them with their runs."""
