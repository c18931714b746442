"""Draws are brought to common axes."""
