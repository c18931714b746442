"""Labelled estimates."""
