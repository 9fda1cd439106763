"""Pure functions over runs and events. Nothing here knows a format, the store or the browser."""
