"""The subcommands of `shannon memory`. Each module lists its own in `COMMANDS`."""
