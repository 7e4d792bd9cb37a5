"""Turns a float32 graph into one that computes with fewer bits."""
