"""The types, errors and file helpers that every other package shares."""
