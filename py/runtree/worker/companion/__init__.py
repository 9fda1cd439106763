"""The tab's end of the companion. Only `jobs` touches the browser; the rest is tested against a real server."""
