"""Names the state of a zone, such as `open` or `closed`, by the user's example pictures and phrases."""
