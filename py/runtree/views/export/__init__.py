"""Runs on their way out: the table of targets, the documents made for people, and the dialog."""
