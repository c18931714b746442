"""Compiled loops for what is done to every pair or observation in many draws."""
