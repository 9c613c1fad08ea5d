"""Counts in sentences."""


def count_of(count: int, noun: str) -> str:
    """Put a count before its noun, as in `1 photo` and `1,200 flagged leaves`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s".replace("leafs", "leaves")
