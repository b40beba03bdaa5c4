"""What every other folder stands on: events, outcomes, paths, config, projects and SQLite."""
