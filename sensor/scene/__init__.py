"""Watches what lasts in a camera's picture, apart from its actors."""
