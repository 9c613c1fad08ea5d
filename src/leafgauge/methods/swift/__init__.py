"""swift: one small network for the leaf, its lesions and their disease."""
