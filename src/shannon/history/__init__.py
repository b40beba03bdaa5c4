"""Conversations: the turn graph, file checkpoints, and Claude Code's transcripts."""
