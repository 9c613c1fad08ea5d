"""What was seen in which plot on which day, from photos' results or from visual scores."""
