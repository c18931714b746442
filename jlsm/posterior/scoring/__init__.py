"""New people are placed in the fitted space."""
