"""What a tool call would do, read from its text, and the notation that names such actions."""
