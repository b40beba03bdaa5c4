"""Sync through git, with merges that need nobody."""
