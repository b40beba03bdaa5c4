"""A vim with no terminal in it. Start at `editor.Editor`."""
