"""Models for crop stands, which mark lesions and no leaves."""
