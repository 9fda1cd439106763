"""The overview of the whole store."""
