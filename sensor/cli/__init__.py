"""The commands. Each imports its machinery when it runs, so that the others start quickly."""
