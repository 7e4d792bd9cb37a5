"""The processes of `run` and their supervision."""
