"""The pane that shows the selected run or session."""
