"""Makes a subject of the whole view, for when no actor explains what happens."""
