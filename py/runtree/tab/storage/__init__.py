"""The store's size, deleting from it, and its upkeep."""
