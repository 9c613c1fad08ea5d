"""Teaching and fine-tuning a model from the page."""
