"""A reader for each label format. `labels.format_detection` chooses among them."""
