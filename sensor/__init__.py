"""Watches live video and says when something happened and what it was."""
