"""The Outline view: a row for each turn of a session."""
