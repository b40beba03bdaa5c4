"""What programs do with their arguments: a table, and code for the few that no table can hold."""

from shannon.effects.programs.table import add_table

__all__ = ["add_table"]
