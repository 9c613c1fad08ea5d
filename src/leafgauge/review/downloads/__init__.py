"""Results and reports as files to send to a colleague."""
