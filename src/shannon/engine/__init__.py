"""Policies wired together, and the ledger of what they showed and decided."""
