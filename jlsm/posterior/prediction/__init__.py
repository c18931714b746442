"""Ties and answers that the draws imply."""
