"""Where the tokens and the time went. `summary` needs only run records; the other modules need outlines."""
