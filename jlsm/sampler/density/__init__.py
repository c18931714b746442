"""The log posterior of a state, and its gradient."""
