"""What every stage shares: the checked data, the specification and the draws."""
