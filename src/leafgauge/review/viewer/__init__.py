"""Looking at photos, and correcting their masks."""
