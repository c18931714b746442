"""Export a fit to ArviZ."""
