"""From severities to a trial's answer: plots, progress curves, agreement and diagrams."""
