"""A strict reader of bash: what it does not understand is an error, never a guess."""
