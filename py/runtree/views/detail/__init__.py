"""The frame around the views of a run or a session."""
