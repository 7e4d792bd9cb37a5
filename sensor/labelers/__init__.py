"""Joins each labeler to its models and settings. Heavy imports wait until one is opened."""
