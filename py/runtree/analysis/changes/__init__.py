"""What runs did to files: their edits replayed, a net diff for each file, and a patch of it all."""
