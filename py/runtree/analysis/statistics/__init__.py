"""Where the tokens and the time went. `spending` needs only run records; `measures` needs outlines."""
