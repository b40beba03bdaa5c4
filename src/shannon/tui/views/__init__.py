"""What a pane can show."""
