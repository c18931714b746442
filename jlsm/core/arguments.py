"""Arguments that many public functions share."""

from numbers import Integral
from typing import Any

import numpy as np

Seed = int | np.random.SeedSequence | np.random.Generator | None


def require_whole(name: str, value: Any, least: int, most: float = np.inf) -> None:
    """Refuse anything but a whole number within limits."""
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        limits = f"of at least {least:,}" if most == np.inf else f"from {least:,} to {most:,}"
        raise ValueError(f"{name} must be a whole number {limits}, not {value!r}.")
