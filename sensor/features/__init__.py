"""Backbones: from a step to a feature vector."""
