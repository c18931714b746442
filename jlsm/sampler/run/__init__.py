"""Chains run until there is a reason to stop."""
