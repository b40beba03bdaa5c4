"""The command line. Each command is loaded on use."""
