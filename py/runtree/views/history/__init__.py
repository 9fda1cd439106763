"""The History view: a run or a session, read as a conversation."""
