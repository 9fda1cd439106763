def preload() -> None:
    """Compiles the templates."""
