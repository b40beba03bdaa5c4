"""The note: its format, the folders that hold notes, and how they are changed."""
