"""Predictors of the items and of the ties."""
