"""The largest inputs that are accepted."""

LIMITS = {
    # Those of one network of 30,000 nodes.
    "pairs": 30_000 * 29_999 // 2,
    "people": 5_000_000,
    "items": 100_000,
    "levels": 100,
    # A factor's weights share the last lanes of its row with its variances.
    "relations": 12,
    # The likelihood of a count takes a step for each event.
    "events": 10_000,
    "characters": 1_000_000,
}


def require_within(count: int, unit: str, subject: str, way_out: str) -> None:
    """Refuse ``count`` of ``unit`` if that is above the limit."""
    if count > LIMITS[unit]:
        raise ValueError(
            f"{subject} has {count:,} {unit}, and the limit is {LIMITS[unit]:,}. {way_out}"
        )
