"""Writing a labelled set in another format."""
