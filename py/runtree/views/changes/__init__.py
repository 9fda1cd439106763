"""The Changes view: the files that a run or a session changed, and the commands that it ran."""
