"""Settings: their shape, and how they are read."""
