"""A reader for each label format. `labels.reading.format_detection` chooses among them."""
