"""Several training runs, compared in one table."""
