"""The paper's conjugate update."""
