"""How well two sets of values or grades agree."""
