"""The subcommands of `shannon memory`, a module for each subject."""
