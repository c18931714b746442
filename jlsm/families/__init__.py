"""The likelihood of an answer and of a pair, once, for the sampler and for predictions."""
