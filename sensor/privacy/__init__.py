"""Decides what may be shown and stored of a camera's pictures."""
