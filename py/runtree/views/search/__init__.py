"""The results of a search, and its matches within an event."""
