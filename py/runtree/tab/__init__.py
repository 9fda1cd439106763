"""The page: state, events, the address bar and the DOM."""
