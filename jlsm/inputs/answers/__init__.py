"""Columns become items and answers."""
