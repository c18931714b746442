"""Named traits: their syntax, their items and regressors, and whether the data can find them."""
