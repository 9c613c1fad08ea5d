"""What every report shares, and the report of a run."""
