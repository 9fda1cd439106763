"""What the tab says of the store itself: its size, deleting, and upkeep."""
