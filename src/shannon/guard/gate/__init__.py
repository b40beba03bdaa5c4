"""The permission gate: rules from every source, applied to a call's effects."""
