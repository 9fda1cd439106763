"""Where the tokens and the time went. `summary` needs only run records; `measures` needs outlines."""
