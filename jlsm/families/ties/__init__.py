"""The likelihood of a pair of nodes."""
