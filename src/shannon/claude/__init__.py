"""The front end inside Claude Code: hook client, daemon, installer and MCP server."""
