"""Secrets: finding them in text, keeping them, masking them, and putting them into a call."""
