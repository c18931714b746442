"""Saved fits, checkpoints and the ArviZ export."""
