"""A problem, and a chain's place in it, as compiled code reads them."""
