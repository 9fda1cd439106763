"""What several features share: the page, the worker, long lists and outlines."""
