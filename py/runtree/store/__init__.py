"""Where runs are kept: IndexedDB in the browser, a scratch SQLite file in a terminal."""
