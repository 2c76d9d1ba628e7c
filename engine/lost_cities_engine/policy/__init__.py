"""Trained networks as they are served: features, forward pass and file."""
