"""Architectural decisions: notes with checks, enforced before an edit reaches the disk."""
