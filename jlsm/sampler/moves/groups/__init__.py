"""Moves that only a model with groups makes."""
