"""The empty tab, the import dialog and the import's report."""
