"""Following folders without the companion."""
