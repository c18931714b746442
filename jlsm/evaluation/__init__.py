"""Information criteria and held-out prediction."""
